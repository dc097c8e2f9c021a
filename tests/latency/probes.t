#!/usr/bin/env bash
# pcapture --latency on the running kernel.
. tests/harness/test.sh

WARM_CACHE=1

setup() {
	need_perf_events
	need_x86
	cc -O2 -g -shared -fPIC -o libown.so "$HERE/programs/library.c"
	cc -O2 -g -pthread -o calls "$HERE/programs/calls.c" "$PWD/libown.so"
	pcapture -q --text --latency handle -o requests -- ./calls requests
}

table() { presult report -q --section latency -f tsv "$@" | tail -n +2; }

# NAME CALLS for each function, and how many calls had no return in all.
counts() { echo "$(table raw | cut -f 1,2 | sort | xargs) $(($(grep -c ^call raw) - $(grep -c ^return raw)))"; }

timed() { pcapture -q --text -o raw "$@"; }

test_percentiles_and_what_the_slowest_waited_for() {
	need_bpf
	read -r name calls total p50 p90 p99 max < <(table "$FIXTURE/requests")
	expect_eq "$name $calls $p99" "handle 20 $max"
	expect_between 1 "$p50" "$p90"
	expect_between 30000000 "$max" "$((total - 30000000))"
	pbuildid -q "$FIXTURE/requests" | presult report --section latency >out
	expect_grep 'blocked in ask_database > .*woken by timer' out
	expect_grep '#####' out
}

test_recursion_jumps_and_loops() {
	need_bpf
	timed --latency recurse --latency jump_away --latency jump_nearby --latency count_down -- \
		"$FIXTURE/calls" shapes
	expect_eq "$(counts)" 'count_down 3 jump_away 3 jump_nearby 3 recurse 15 0'
	expect_between 2000000 "$(table raw | grep jump_nearby | cut -f 4)" 1e12
	read -r _ _ total _ _ _ max < <(table raw | grep recurse)
	expect_between 15000000 "$total" "$((3 * max))"
}

test_threads_children_and_libraries() {
	need_bpf
	timed --latency handle --latency in_library -- sh -c "$FIXTURE/calls family"
	expect_eq "$(counts)" 'handle 20 in_library 2 0'
}

test_samples_within_a_probe_belong_to_the_function() {
	need_bpf
	timed --latency in_library -F 10000 --stack-size 8K --buffer 64M -- "$FIXTURE/calls" busy
	expect_eq "$(counts)" 'in_library 10000 0'
	pbuildid -q --no-inline raw >named
	expect_grep 'frames=.*main;in_library' named
	refute_grep 'frames=.*\[uprobes\]' named
}

test_a_call_that_longjmp_leaves_is_unknown() {
	need_bpf
	timed --latency may_escape -- "$FIXTURE/calls" escapes
	expect_eq "$(counts)" 'may_escape 15 5'
}

test_exceptions_pass_unharmed() {
	need_bpf
	need c++
	compile_once throws c++ -O2 "$HERE/programs/throws.cc"
	timed --latency shop::Till::charge -- ./throws
	expect_eq "$(counts)" 'shop::Till::charge 9 4'
	expect_status 125 pcapture --latency charge -- ./throws
	expect_grep 'try shop::Till::charge' err
}

test_goroutines_move_unharmed() {
	need_bpf
	need go
	go build -o goroutines "$HERE/programs/goroutines.go"
	timed --latency main.handle -- ./goroutines
	expect_eq "$(counts)" 'main.handle 80 0'
	expect_between 5000000 "$(table raw | cut -f 4)" 1e12
}

test_a_caller_through_a_pointer_is_found_as_it_calls() {
	need_bpf
	timed --latency jump_away -- "$FIXTURE/calls" pointer &
	wait_for grep -qs ^return raw
	touch stop
	wait $!
	expect_between 1000000 "$(table raw | cut -f 4)" 1e12
}

# code_of PID FILE: the code that a process has mapped from it.
code_of() {
	local start end
	IFS='- ' read -r start end _ < <(grep "r-xp.*/$2" "/proc/$1/maps")
	dd if="/proc/$1/mem" bs=4096 skip=$((16#$start / 4096)) count=$(((16#$end - 16#$start) / 4096)) status=none |
		cksum
}

has_code() { [[ $(code_of "$1" "$2") == "$3" ]]; }
has_calls() { [[ $(grep -c ^return raw) == "$1" ]]; }

test_only_the_target_is_recorded_and_a_kill_leaves_nothing() {
	need_bpf
	mkfifo ours theirs
	"$FIXTURE/calls" each-line <ours &
	target=$!
	"$FIXTURE/calls" each-line <theirs &
	bystander=$!
	exec 3>ours 4>theirs
	wait_for grep -q libc "/proc/$target/maps"
	wait_for grep -q libc "/proc/$bystander/maps"
	program=$(code_of $target calls) library=$(code_of $target libown)

	pcapture -q --text -o raw --latency handle --latency in_library@libown -p $target 3>&- 4>&- &
	wait_for grep -qs ^sched raw
	has_code $bystander libown "$library"
	[[ $(code_of $target libown) != "$library" ]]
	printf '\n\n\n\n' >&4
	printf '\n\n\n' >&3
	wait_for has_calls 6
	expect_eq "$(field call pid raw | sort -u)" $target

	kill -KILL $!
	wait_for has_code $target calls "$program"
	wait_for has_code $target libown "$library"
	exec 3>&- 4>&-
	wait $target
	wait $bystander
}

test_what_cannot_be_timed_is_refused_before_anything_runs() {
	expect_status 125 pcapture --latency no_such -- "$FIXTURE/calls"
	expect_grep 'latency no_such: there is no such function' err
	expect_status 125 pcapture --latency handle@missing.so -- "$FIXTURE/calls"
	expect_grep 'missing.so: [Nn]o such file' err
	expect_status 125 pcapture --latency handle -a
	expect_grep 'latency' err
}

test_a_function_that_is_never_called_is_not_fast() {
	need_bpf
	expect_status 0 pcapture --text --latency handle -- "$FIXTURE/calls"
	expect_grep 'handle was never called' err
	expect_grep 'event=handle p50	reason=never called' out
}

test_an_ordinary_user_is_told_and_gets_the_rest() {
	need_ordinary_user
	as_nobody pcapture --text --latency handle -- "$FIXTURE/calls" requests >raw 2>err
	expect_grep 'no call will be timed.*root' err
	expect_grep '^switch' raw
	expect_status 1 presult report --section latency raw
}

run_tests
