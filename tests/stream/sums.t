#!/usr/bin/env bash
# A report that only adds samples up gets like ones as one, and says the same as without that.
. tests/harness/test.sh

SUMS_BYTE=$((0x70737403))

setup() {
	need python3
	# Samples that are like another in all but one field, in turn, and far more than are held.
	awk 'BEGIN {
		OFS = "\t"
		print "pstream", "version=1"
		print "run", "name=app"
		print "event", "name=cpu-clock", "freq=999"
		print "comm", "pid=1", "tid=1", "name=first"
		print "map", "pid=1", "start=0x1000", "end=0x100000", "prot=r-x", "path=/absent/app"
		for (i = 0; i < 30000; i++) {
			if (i == 20000)
				print "comm", "pid=1", "tid=1", "name=second"
			leaf = sprintf("0x%x", 8192 + (i % 2 ? i : i % 7))
			print "sample", "time=" 1000 + i, "pid=" 1 + (i % 11 == 0), "tid=" 1 + (i % 13 == 0),
				"event=" (i % 5 ? "cpu-clock" : "page-faults"), "period=" 1 + i % 3,
				"mode=user", "ip=" leaf, "stack=0x1" (i % 3 ? "100;" : "200;") leaf
		}
		print "end", "status=0"
	}' >many
}

has_asked() { grep -q "POSIX.*:$(stat -c %i "$1") $SUMS_BYTE " /proc/locks; }

# What a reader gets from COMMAND if it has asked for sums.
asking() {
	rm -f pipe && mkfifo pipe
	python3 -c "import fcntl, shutil, sys
fcntl.lockf(0, fcntl.LOCK_SH, 1, $SUMS_BYTE)
shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)" <pipe &
	# shellcheck disable=SC2094
	{ wait_for has_asked pipe && "$@"; } >pipe
	wait $!
}

test_like_samples_become_one_and_pass_no_other_record() {
	records >in <<-'EOF'
		sample  time=5  tid=1  event=e  period=10  ip=0x10
		sample  time=6  tid=2  event=e  period=1  ip=0x10
		sample  time=4  tid=1  event=e  period=20  ip=0x10
		comm  tid=1  name=new
		sample  time=7  tid=1  event=e  period=40  ip=0x10
		sample  time=8  tid=1  event=e  period=80  ip=0x10  addr=0x99
		sample  time=9  tid=1  event=e  period=80  ip=0x10  x.mine=1
		sample  time=10  tid=1  event=e  ip=0x10
		sample  time=11  tid=1  event=e  period=18446744073709551615  ip=0x10
		sample  time=12  tid=1  event=e  period=2  ip=0x10
	EOF
	asking pbuildid -q in >out
	expect_eq "$(grep -v ^pstream out | pdecode --fields time,period,samples | tr '\t\n' ' /')" \
		'4 30 2/6 1 1/7 40 1/8 80 /9 80 /10  /11 18446744073709551615 1/12 2 /'
}

test_every_report_that_asks_says_the_same() {
	pbuildid "$FIXTURE/many" >each 2>remarks
	asking pbuildid "$FIXTURE/many" >summed 2>summed-remarks
	expect_between 15000 "$(grep -c ^sample summed)" 17000
	expect_grep '% ' remarks
	cmp remarks summed-remarks
	for options in '' '--tree' '--by dso' '--event page-faults' '--weight samples' \
		'-f folded' '-f svg' '-f json' '--callers app+0x1000'; do
		# shellcheck disable=SC2086
		diff <(presult report $options <each 2>&1) <(presult report $options <summed 2>&1)
	done
}

# Does `presult report OPTION...` ask? It has done so by the time that it offers binary.
asks() {
	rm -f pipe && mkfifo pipe
	presult report "$@" <pipe >/dev/null 2>&1 &
	exec 3>pipe
	wait_for grep -q "POSIX.*:$(stat -c %i pipe) $((SUMS_BYTE - 2)) " /proc/locks
	has_asked pipe && echo yes || echo no
	exec 3>&-
	wait || true
}

test_a_report_that_looks_at_each_sample_does_not_ask() {
	expect_eq "$(asks) $(asks -f folded) $(asks -f svg)" 'yes yes yes'
	for options in '-f html' '-f trace' '--by time' '--where period=1' '--time 1ms..2ms' '--weight time'; do
		# shellcheck disable=SC2086
		expect_eq "$options: $(asks $options)" "$options: no"
	done
}

test_pbuildid_asks_only_once_it_has_been_asked() {
	mkfifo in
	pbuildid -q <in | cat >out &
	exec 3>in
	head -n 1000 "$FIXTURE/many" >&3
	wait_for grep -q time=1994 out
	has_asked in && fail 'it asked, although cat wants every sample'
	echo end >&3 && exec 3>&-
	wait

	asking sh -c 'exec pbuildid -q <in' >out &
	exec 3>in
	head -n 1000 "$FIXTURE/many" >&3
	wait_for has_asked in
	echo end >&3 && exec 3>&-
	wait
}

test_samples_keep_their_times_where_names_or_calls_depend_on_them() {
	for record in 'map  pid=1  start=0x1  end=0x2  path=/absent/jit-1.dump' 'event  name=latency'; do
		printf '%s\n' "$record" 'sample  time='{1,2}'  period=1  ip=0x10' | records >in
		asking pbuildid -q in >out
		expect_eq "$(field sample time out | xargs)" '1 2'
	done
}

test_a_cut_stream_loses_no_sample() {
	head -n 1005 "$FIXTURE/many" >in
	asking sh -c 'pbuildid -q in 2>/dev/null; test $? = 2' >out
	expect_eq "$(field sample samples out | awk '{ n += $1 } END { print n }')" 1000
}

test_an_import_sums_too() {
	need perf
	need_perf_events
	"${PERF_RECORD[@]}" -N -B -e cpu-clock -F 4000 -g -o data -- \
		awk 'BEGIN { for (i = 0; i < 3000000; i++) n += i }'
	pcapture -i data >each
	asking pcapture -i data >summed
	expect_between 1 "$(grep -c ^sample summed)" $(($(grep -c ^sample each) - 1))
	diff <(pbuildid -q each --text | cat | presult report -q -f folded --weight period) \
		<(pbuildid -q summed | presult report -q -f folded --weight period)
}

run_tests
