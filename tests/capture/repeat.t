#!/usr/bin/env bash
# Benchmarks: repetitions, pairs, and what is measured.
# shellcheck source=tests/capture/common.sh
. "$(dirname "$0")/common.sh"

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
	pcapture --count -o raw --base 'printf [%s] $HOME * "a  b" c\ d; '"''" -- true >out
	# shellcheck disable=SC2016
	expect_eq "$(<out)" '[$HOME][*][a  b][c d;][]'
}

test_output_waits_for_the_last_run() {
	pcapture -r 4 -- sh -c "$FIXTURE/workload burn 60; cat raw >>seen" | cat >raw
	expect_eq "$(wc -c <seen)" 0
	expect_eq "$(pdecode raw | grep -c ^end)" 4
}

test_each_run_gets_the_same_input() {
	echo line >input
	expect_eq "$(pcapture --count -o raw -r 3 -- cat <input | xargs)" 'line line line'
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
}

test_peak_memory_is_the_workloads_own() {
	[[ ! $SANITIZED ]] || skip 'ASan makes the launcher large'
	pcapture -o raw -r 2 -F 10000 -- "$FIXTURE/workload" memory 64
	expect_between $((64 << 20)) "$(count_of max-rss raw | tail -n 1)" $((68 << 20))
	pcapture -o raw -r 2 -F 10000 -- true
	expect_between 1 "$(count_of max-rss raw | tail -n 1)" $((3 << 20))
}

test_times_are_the_workloads_own() {
	pcapture --count -o raw --prepare "$FIXTURE/workload burn 200" -- "$FIXTURE/workload" burn 100 naps 5
	expect_between 95e6 $(($(count_of user-time raw) + $(count_of system-time raw))) 150e6
	expect_between 200e6 "$(count_of wall-time raw)" 60e9
}

run_tests
