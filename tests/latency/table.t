#!/usr/bin/env bash
# The latency section, on streams with a known answer.
. tests/harness/test.sh

table() { presult report -q --section latency -f tsv "$@" in | tr '\t' ' '; }

# calls NAME DURATION...: one after the other, a millisecond apart.
calls() {
	local duration time=0
	for duration in "${@:2}"; do
		printf 'call\ttime=%d\ttid=1\tdepth=0\ttsym=%s\n' $((time += 1000000)) "$1"
		printf 'return\ttime=%d\ttid=1\tdepth=0\n' $((time + duration))
	done
}

test_percentiles_are_durations_that_occurred() {
	mapfile -t durations < <(seq 200 -1 1)
	calls f "${durations[@]}" >in
	expect_eq "$(table)" $'name calls total p50 p90 p99 max\nf 200 20100 100 180 198 200'
	expect_eq "$(table --time 1000000..3000000 | tail -n 1)" 'f 2 399 199 200 200 200'
	presult report --section latency -f json in >out
	expect_grep '"from": ?128, ?"below": ?256, ?"calls": ?73' out
}

test_a_trace_with_recursion_and_threads() {
	records >in <<-'EOF'
		return  time=5  tid=1  depth=-1
		call  time=10  tid=1  depth=-1  tsym=f
		call  time=11  tid=2  depth=0  tsym=g
		call  time=20  tid=1  depth=0  tsym=g
		call  time=30  tid=1  depth=1  tsym=f
		return  time=35  tid=1  depth=1
		return  time=40  tid=1  depth=0
		return  time=41  tid=2  depth=0
		return  time=110  tid=1  depth=-1
	EOF
	expect_eq "$(table | tail -n +2)" $'f 2 100 5 100 100 100\ng 2 50 20 30 30 30'
}

test_a_call_without_its_return_is_unknown() {
	records >in <<-'EOF'
		call  time=10  tid=1  depth=0  tsym=f
		call  time=20  tid=1  depth=0  tsym=f
		call  time=21  tid=1  depth=1  tsym=f
		return  time=27  tid=1  depth=0
		call  time=30  tid=1  depth=0  tsym=f
		gap  time=31  tid=1
		return  time=90  tid=1  depth=0
		call  time=100  tid=1  depth=0  tsym=f
		lost  time=101  count=2
		return  time=190  tid=1  depth=0
		call  time=200  tid=1  depth=0  tsym=f
	EOF
	expect_eq "$(table | tail -n +2)" 'f 1 7 7 7 7 7'
	expect_status 0 presult report --section latency -f tsv in
	expect_grep '5 of 6 calls' err
}

test_a_longer_tail_fails_the_gate() {
	for rep in 1 2 3 4 5 6 7 8 9 10; do
		for role in base target; do
			printf 'run\tname=app\trep=%d\trole=%s\n' $rep $role
			[[ $role == base ]] && tail=1000 || tail=9000
			calls f 500 500 500 500 500 500 500 500 500 $((tail + rep))
			printf 'end\tstatus=0\n'
		done
	done >in
	expect_status 1 presult regression -f tsv in
	expect_grep 'regression.*f p99' out
	refute_grep 'regression.*f p50' out
}

run_tests
