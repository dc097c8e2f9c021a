#!/usr/bin/env bash
# Benchmarks: repetitions, pairs, and what is measured.
# shellcheck source=tests/capture/common.sh
. "$(dirname "$0")/common.sh"

WARM_CACHE=1

test_warmup_prepare_and_repetitions() {
	pcapture --count -o raw -r 3 --warmup 2 --prepare 'printf p >>log' -- sh -c 'printf r >>log'
	expect_eq "$(<log)" prprprprpr
	expect_eq "$(field run rep raw | xargs)" '1 2 3'
	expect_eq "$(grep -c 'event=wall-time.*unit=ns' raw)" 3
}

test_each_call_is_one_batch() {
	{ pcapture --count -r 2 --base true -- true && pcapture --count -r 3 -- true; } >raw
	expect_eq "$(field run batch raw | uniq -c | awk '{ print $1 }' | xargs)" '4 3'
}

test_credentials_are_not_recorded() {
	pcapture --count -r 1 --base 'true --token hunter2 old' -- true https://me:hunter2@host new >raw
	expect_eq "$(field run cmd raw | sort | xargs)" 'true --token REDACTED old true https://me:REDACTED@host new'
	pcapture --count --set a=db://me:hunter2@a --vary b=db://me:hunter2@b -- true '{b}' >raw
	refute_grep hunter2 raw
}

test_pairs_come_in_random_order() {
	pcapture --count -o raw -r 40 --base "sh -c 'printf \"b\" >>log'" -- sh -c 'printf t >>log'
	expect_eq "$(field run role raw | cut -c1 | tr -d '\n')" "$(<log)"
	expect_eq "$(fold -w2 log | sort -u | xargs)" 'bt tb'
	expect_eq "$(field run rep raw | uniq -c | awk '{ print $1 }' | sort -u)" 2
	expect_eq "$(field run name raw | sort -u)" sh
}

test_base_is_not_given_to_a_shell() {
	# shellcheck disable=SC2016
	pcapture --count -o raw -r 1 --base 'printf [%s] $HOME * "a  b" c\ d; '"''" -- true >out
	# shellcheck disable=SC2016
	expect_eq "$(<out)" '[$HOME][*][a  b][c d;][]'
}

test_output_waits_for_the_last_run() {
	pcapture -r 4 -- sh -c "$FIXTURE/workload burn 60; cat raw >>seen" | cat >raw
	expect_eq "$(wc -c <seen)" 0
	expect_eq "$(pdecode raw | grep -c ^end)" 4
}

test_each_run_gets_the_same_input() {
	seq 100000 >input
	local sum
	sum=$(cksum <input)
	expect_eq "$(pcapture --count -o raw -r 3 -- cksum <input | uniq -c | xargs)" "3 $sum"
	expect_eq "$(seq 100000 | pcapture --count -o raw -r 2 --warmup 1 --base cksum -- cksum |
		uniq -c | xargs)" "6 $sum"
	expect_eq "$({ yes || :; } | pcapture --count -o raw -r 3 -- head -n 1 | xargs)" 'y y y'
}

test_input_that_no_run_reads_is_left_alone() {
	expect_eq "$(seq 3 | { pcapture --count -o raw -r 3 -- true && xargs; })" '1 2 3'
	mkfifo endless
	pcapture --count -o raw -r 3 -- true <>endless
}

# The third --prepare kills the capture: between two runs, where a whole stream could end.
test_a_killed_series_is_a_cut_with_its_finished_runs() {
	# shellcheck disable=SC2016
	local kill='echo >>count; [ $(wc -l <count) -lt 3 ] || {
		until [ -s pid ] && [ $(grep -c ^run $RUNS) = 3 ]; do sleep 0.02; done; kill -KILL -$(cat pid); }'
	need setsid
	RUNS=raw setsid pcapture --count -o raw -r 200 --prepare "$kill" -- true &
	echo $! >pid
	wait $! || true
	expect_status 2 pdecode raw
	expect_eq "$(grep -c ^end out)" 2

	rm pid count
	mkfifo pipe
	RUNS=raw setsid pcapture --count -r 200 --prepare "$kill" -- true >pipe &
	echo $! >pid
	expect_status 2 pdecode pipe
	expect_grep 'cut short' err
	expect_between 1 "$(grep -c ^end out)" 2
}

test_statuses_may_be_accepted() {
	expect_status 0 pcapture --count -r 2 --warmup 1 --accept-status 1,3 -- sh -c 'exit 3'
	expect_eq "$(field end status out | xargs) $(field end accepted out | xargs)" '0 0 3 3'
	expect_status 2 pcapture --count -r 2 --accept-status 1,3 -- sh -c 'exit 2'
	expect_status 137 pcapture --count --accept-status any -- sh -c 'kill -KILL $$'
	expect_status 125 pcapture --count --accept-status any --prepare false -- true
}

test_sweeps_run_every_combination_in_each_round() {
	pcapture --count -o raw -r 9 --vary a=1,2 --vary 'b=x y,z' --prepare 'echo {a} >>prepared' -- \
		echo '{a}:{b}:{c}' >log
	expect_eq "$(head -n 4 log | paste -sd,)" '1:x y:{c},1:z:{c},2:x y:{c},2:z:{c}'
	expect_eq "$(paste -d: <(field run config.a raw) <(field run config.b raw))" "$(cut -d: -f1,2 log)"
	expect_eq "$(<prepared)" "$(cut -c1 log)"
	expect_eq "$(paste <(field run rep raw) log | sort -u | wc -l)" 36
	expect_between 2 "$(paste - - - - <log | sort -u | wc -l)" 9
	expect_status 125 pcapture --vary a=1,2 -- echo a
	expect_grep 'write \{a\} in the command' err
}

test_without_a_count_it_stops_when_it_knows() {
	pcapture --count -o raw --base "$FIXTURE/workload burn 3" -- "$FIXTURE/workload" burn 30
	expect_between 2 "$(field run rep raw | tail -n 1)" 100
	expect_eq "$(field run rep raw | uniq -c | awk '{ print $1 }' | sort -u)" 2
	expect_eq "$(field run until raw | sort -u)" 2
	expect_status 1 presult regression raw
}

test_the_budget_ends_what_cannot_be_decided() {
	expect_status 0 pcapture --count --budget 1ms --threshold 0.01 --base true -- true
	expect_grep 'budget of 0.001 s is spent after 1 pair' err
	expect_eq "$(field end status out | xargs)" '0 0'
}

test_a_hung_run_fails() {
	expect_status 125 pcapture --count --budget 1ms --base true -- sleep 600
	expect_grep 'sleep seems to hang' err
	mv out raw
	expect_status 2 presult regression raw
}

test_first_failure_ends_the_series() {
	expect_status 1 pcapture --count -r 5 -- mkdir once
	expect_eq "$(field end status out | xargs)" '0 1'
	expect_grep 'failed in repetition 2 of 5' err
	expect_status 1 pcapture --count --warmup 1 -- false
	expect_eq "$(field end status out)" 1
	expect_status 125 pcapture --count -r 2 --prepare 'mkdir twice' -- true
	expect_eq "$(field end status out | xargs)" '0 125'
	expect_status 127 pcapture --count --base ./missing -- true
	expect_eq "$(field run role out | tail -n 1)" base
}

test_interrupted_repetition_is_not_counted() {
	pcapture --count -o raw -r 9 -- sh -c 'mkdir once || { touch ready; sleep 600; }' &
	wait_for test -e ready
	kill -INT $!
	wait $!
	expect_eq "$(field end stopped raw) $(grep -c ^end raw) $(grep -c wall-time raw)" 'interrupt 2 1'
	expect_status 2 presult store -B main --commit 1234567 --commit-number 1 raw store
	expect_grep 'interrupted before its end' err
}

test_peak_memory_is_the_workloads_own() {
	skip_if_sanitized 'ASan makes the launcher large'
	pcapture --text -o raw -r 2 -F 10000 -- "$FIXTURE/workload" memory 64
	expect_between $((64 << 20)) "$(count_of max-rss raw | tail -n 1)" $((68 << 20))
	pcapture --text -o raw -r 2 -F 10000 -- true
	expect_between 1 "$(count_of max-rss raw | tail -n 1)" $((3 << 20))
}

# The workload burns by its own CPU clock, so the load of the machine has no say.
test_times_are_the_workloads_own() {
	pcapture --count -o raw --prepare "$FIXTURE/workload burn 300" -- "$FIXTURE/workload" burn 50 naps 5
	expect_between 45e6 $(($(count_of user-time raw) + $(count_of system-time raw))) 290e6
	expect_between 150e6 "$(count_of wall-time raw)" 600e9
}

run_tests
