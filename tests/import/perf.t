#!/usr/bin/env bash
# Fresh recordings by perf, and what perf itself reads in them.
. tests/harness/test.sh

WARM_CACHE=1

setup() {
	need perf
	need_perf_events
	# Bound at once, so that the head of the PLT, which has no name, never runs.
	compile_once burn cc -O0 -g -pthread -Wl,-z,now "$HERE/programs/burn.c"
	compile_once stub cc -O0 -g -fno-builtin -Wl,-z,now "$HERE/programs/stub.c"
}

record() { "${PERF_RECORD[@]}" -N -F 4000 "$@"; }
record_burn() { record -B -e cpu-clock "$@" -- "$FIXTURE/burn"; }

# Both print "TID TIME PERIOD EVENT IP" for each sample.
our_samples() {
	pdecode --fields tid,time,period,event,ip <(grep '^sample' "$1") | grep '^[0-9]' |
		sed 's/\t0x/\t/' | tr '\t' ' ' | sort
}

perf_samples() {
	perf script -i "$1" -G --ns -F tid,time,period,event,ip |
		awk '{ gsub(/[.:]/, "", $2); sub(/^0+/, "", $2); sub(/:$/, "", $4); print }' | sort
}

# same_samples STREAM PERF.DATA
same_samples() {
	our_samples "$1" >ours
	perf_samples "$2" >theirs
	expect_between 20 "$(wc -l <theirs)" 1e9
	diff ours theirs
	grep -o $'\ttime=[0-9]*' "$1" | cut -d = -f 2 | sort -n -c
}

check_import() {
	pcapture -i "$1" >stream
	same_samples stream "$1"
}

test_a_file_by_name_by_pipe_and_compressed() {
	record_burn -g -o data
	check_import data
	expect_eq "$(field run name stream) $(field run arch stream)" "burn $(uname -m)"
	pcapture -i - <data | cmp - stream
	gzip -c data | pcapture -i - | cmp - stream
	pcapture -b -i data | pdecode | cmp - stream
}

test_a_pipe() {
	record_burn -m 4 -o - | tee data | pcapture -i - >stream
	same_samples stream data
	pcapture -i data | cmp - stream
}

test_zstd_in_a_file_and_in_a_pipe() {
	record_burn -z --call-graph dwarf -m 256 -o data
	check_import data
	record_burn -z -g -o - | tee piped | pcapture -i - >stream
	same_samples stream piped
}

test_a_directory_from_threads() {
	need_root
	perf record -h >usage 2>&1 || true
	grep -q -- --threads usage || skip 'perf has no --threads'
	record_burn --threads -z -o dir
	check_import dir
	mv dir/data.0 elsewhere
	ln -s ../elsewhere dir/data.0
	expect_status 2 pcapture -i dir
	expect_grep 'data.0 leads out of' err
}

test_a_ring_written_backward() {
	record_burn --overwrite -o data
	check_import data
}

test_several_events_with_different_fields() {
	record -e cpu-clock/call-graph=fp/,task-clock/period=300000/,page-faults/period=1/ -o data \
		-- "$FIXTURE/burn"
	check_import data
	expect_eq "$(field sample event stream | sort -u | wc -l)" 3
}

test_a_group_that_its_leader_reads() {
	record -e '{cpu-clock,task-clock,page-faults}:S' -o data -- "$FIXTURE/burn"
	check_import data
	expect_eq "$(field event group stream | tr -d '\n')" 111
	expect_grep '^sample.*event=task-clock' stream
}

test_stacks_are_those_that_perf_dumps() {
	record_burn -g -o data
	pcapture -i data | field sample stack | sort >ours
	perf report -D -i data | awk '
		/^\.\.\. FP chain/ { stack = "" }
		/^\.\.\.\.\. +[0-9]+: [0-9a-f]+$/ && $3 !~ /^fffffffffffff/ {
			sub(/^0+/, "", $3)
			stack = "0x" ($3 == "" ? 0 : $3) (stack == "" ? "" : ";") stack
		}
		/^ \.\.\. thread/ && stack != "" { print stack; stack = "" }' | sort >theirs
	expect_between 100 "$(wc -l <theirs)" 1e9
	diff ours theirs
}

test_deferred_user_frames_join_their_samples() {
	need_root
	record -e cpu-clock --call-graph fp,defer -o data -- true || skip 'the kernel cannot defer them'
	grep -q defer_callchain <(perf evlist -v -i data) || skip 'this perf cannot defer them'
	record_burn --call-graph fp,defer -o data
	perf report -D -i data >dump
	expect_grep CALLCHAIN_DEFERRED dump
	check_import data
	expect_eq "$(field run name stream)" burn
	pbuildid -q stream | grep -w sym=inner >named
	expect_between 100 "$(wc -l <named)" 1e9
	expect_eq "$(field sample stack stream | awk -F ';' '{ print NF }' | sort -n | uniq -c)" \
		"$(perf script -i data --no-inline -F ip | awk -v RS= '{ print NF }' | sort -n | uniq -c)"
	expect_grep 'main;outer;inner' named
}

# perf_functions PROGRAM: the function of each of its samples. perf 6.1 stretches _init, which has
# no size, over the PLT that follows it, so objdump says what is at those addresses.
perf_functions() {
	local init symbol at
	init=$(address_of "$1" _init)
	perf script -i data -G -F ip,sym,symoff,dso | grep -F "($1)" | while read -r _ symbol _; do
		if [[ $symbol == _init+* ]]; then
			at=$((0x$init + ${symbol#*+}))
			symbol=$(objdump -d --start-address=$at --stop-address=$((at + 1)) "$1" |
				sed -En 's/^[0-9a-f]+ <(.*)>:$/\1/p')
		fi
		echo "${symbol%+*}"
	done
}

# same_functions NAME [PERF-OPTION]...: records that program, and leaves its samples in `named`.
same_functions() {
	need nm objdump
	record -B -e cpu-clock "${@:2}" -o data -- "$FIXTURE/$1"
	pcapture -b -i data | pbuildid --text | grep $'\tdso='"$1"$'\t' >named
	perf_functions "$FIXTURE/$1" | sort >theirs
	field sample sym named | sort | diff - theirs
}

test_functions_are_those_that_perf_names() {
	for graph in fp dwarf; do
		same_functions burn --call-graph "$graph" -m 512
		expect_grep 'main;outer;inner' named
	done
}

test_a_plt_stub_is_not_taken_for_init() {
	same_functions stub -g
	expect_grep 'sym=toupper@plt' named
}

test_addresses_and_registers() {
	need_x86
	record -e page-faults/period=1/ -d --sample-cpu --data-page-size --code-page-size -W \
		--intr-regs=ax,sp -o data -- "$FIXTURE/burn" 1
	pcapture -i data | grep '^sample' | pdecode --fields cpu,addr,iregs | grep '^[0-9]' |
		tr '\t;' '  ' | sed 's/0x//g' >ours
	perf script -i data -F cpu,addr,iregs |
		awk '{ gsub(/[][]|ABI:2|[A-Z]+:0x/, ""); print $1 + 0, $2, $3, $4 }' | diff ours -
	expect_between 20 "$(wc -l <ours)" 1e9
}

test_a_short_build_id_by_every_route() {
	local id=0123456789abcdef
	cc -O0 -pthread "-Wl,--build-id=0x$id" -o app "$HERE/programs/burn.c"
	record -e cpu-clock:u -o table -- ./app
	record -e cpu-clock:u --buildid-mmap -o mmap -- ./app
	record -e cpu-clock:u -o - -- ./app | perf inject -b >injected
	for data in table mmap; do
		pcapture -i "$data" >stream
		expect_grep "^map.*/app.buildid=$id\$" stream
	done

	# Some versions of perf inject do not say how much of the field is padding.
	pcapture -i injected >stream
	expect_grep "^map.*/app.buildid=$id(0{24}.inexact=1)?\$" stream
	pbuildid stream >named
	expect_grep 'sym=inner' named
}

test_tracepoint_fields() {
	need_namespaces
	trace() {
		unshare -m "${PERF_RECORD[@]}" -N -o "$1" \
			-e sched:sched_process_exec,syscalls:sys_enter_exit_group -- sh -c 'exit 7'
	}
	trace data || [[ -s data ]] || skip 'no tracepoints'
	trace - >piped || true
	for data in data piped; do
		pcapture -i "$data" >stream
		expect_eq "$(field sample arg.filename stream)" "$(command -v sh)"
		# In a container the two pids differ: the tracepoint's is the one that the host sees.
		perf script -i "$data" -F pid,trace >theirs
		pid=$(field sample pid stream | sort -u) host_pid=$(field sample arg.pid stream)
		expect_eq "$pid $host_pid" \
			"$(sed -n 's/^ *\([0-9]\+\) .* pid=\([0-9]\+\) .*/\1 \2/p' theirs)"
		expect_eq "$(field sample arg.error_code stream)" 7
	done
}

test_counters_of_perf_stat() {
	want=$(perf stat -x , record -e page-faults -o data -- "$FIXTURE/burn" 1 2>&1 | grep page-faults | cut -d , -f 1)
	expect_eq "$(pcapture -i data | field count value)" "$want"
}

has_grown() { [[ -e $1 && $(stat -c %s "$1") -gt $2 ]]; }

test_a_killed_recording() {
	for level in 0 1; do
		"$FIXTURE/burn" 60000 &
		burn=$!
		"${PERF_RECORD[@]}" -e cpu-clock -F 4000 -g -m 4 "-z$level" -o "data$level" \
			-p "$burn" &
		wait_for has_grown "data$level" $((level ? 12000 : 30000))
		kill -KILL $! "$burn"
		wait $! || true
		expect_status 2 pcapture -i "data$level"
		expect_grep 'perf was killed.*recovered every whole record' err
		refute_grep '^end' out
		mv out stream
		expect_status 2 pbuildid stream
		expect_between 100 "$(grep -c 'event=cpu-clock.*outer;inner' out)" 1e9
	done
}

test_a_killed_pipe() {
	"${PERF_RECORD[@]}" -e cpu-clock -F 4000 -g -m 4 -o - \
		-- sh -c "echo \$\$ >pid; exec '$FIXTURE/burn' 60000" >data &
	wait_for has_grown data 60000
	kill -STOP "$(<pid)"
	kill -KILL $!
	wait $! || true
	kill -KILL "$(<pid)"
	expect_status 2 pcapture -i - < <(cat data)
	expect_grep 'perf was killed or stopped before its command exited|cut short inside' err
	expect_grep '^sample' out
	refute_grep '^end' out
}

test_a_pipe_whose_command_only_sets_the_time_is_whole() {
	"$FIXTURE/burn" 60000 &
	record -e cpu-clock -o - -p $! -- sleep 0.05 | pcapture -i - >stream
	expect_grep '^end' stream
}

test_a_cut_file_keeps_what_came_before() {
	record_burn -g -o data
	pcapture -i data | grep '^sample' | cut -f 2-4 | sort >all
	head -c "$(($(stat -c %s data) / 2))" data >half
	expect_status 2 pcapture -i half
	expect_grep '^pcapture: half: cut short' err
	grep '^sample' out | cut -f 2-4 | sort >some
	expect_between 20 "$(wc -l <some)" "$(($(wc -l <all) - 1))"
	expect_eq "$(comm -13 all some)" ''
}

run_tests
