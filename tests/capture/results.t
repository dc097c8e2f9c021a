#!/usr/bin/env bash
# pcapture --results: harnesses in pairs.
. tests/harness/test.sh

# harness NS [STATUS]: prints as `go test -bench . -count 3` does.
setup() {
	cat >harness <<-'EOF'
		#!/bin/sh
		echo 'pkg: example.org/p'
		for extra in 900 0 $(($$ % 2 + 1)); do
			echo "BenchmarkParse-2 100 $(($1 + extra)) ns/op"
			echo "BenchmarkEmit-2 100 $((1000 + extra)) ns/op"
		done
		echo PASS
		exit "${2-0}"
	EOF
	chmod +x harness
}

test_each_process_gives_one_value_of_each_benchmark() {
	pcapture -q --count -r 2 --set os=a --results - --base "$FIXTURE/harness 1000" -- "$FIXTURE/harness" 2000 >raw
	expect_eq "$(grep -c 'name=BenchmarkParse.*role=base.*config.os=a' raw)" 2
	expect_eq "$(field run rep raw | uniq -c | xargs)" '6 1 6 2'
	expect_eq "$(field run batch raw | uniq | wc -l)" 1
	expect_eq "$(field metric value raw | sed 's/[12]$/x/' | sort | uniq -c | xargs)" '6 100x 2 200x'
	refute_grep '^count' raw
}

test_it_stops_on_the_harness_metrics() {
	pcapture -q --count --results - --base "$FIXTURE/harness 1000" -- "$FIXTURE/harness" 1200 >raw
	expect_between 2 "$(field run rep raw | tail -n 1)" 20
	expect_status 1 presult regression raw
	expect_grep '^regression.*BenchmarkParse' out
	refute_grep '^regression.*BenchmarkEmit' out
	pcapture -q --count --results - --base "$FIXTURE/harness 1000" -- "$FIXTURE/harness" 1000 >raw
	expect_between 2 "$(field run rep raw | tail -n 1)" 20
	expect_status 0 presult regression raw
}

test_records_without_a_run_belong_to_the_command() {
	pcapture -q --count -n size --results - -- printf 'metric\tname=bytes\tvalue=7\n' >raw
	expect_eq "$(field run name raw) $(field metric value raw)" 'size 7'
}

test_a_file_must_be_new() {
	pcapture -q --count -r 3 --results file -- sh -c "$FIXTURE/harness 1000 >file" >raw
	expect_eq "$(grep -c name=BenchmarkParse raw)" 3
	expect_status 125 pcapture --count --results file -- true
	expect_grep 'the command did not write file' err
	expect_status 125 pcapture --count --results absent -- true
	expect_grep 'left no results in absent' err
}

test_no_results_and_failures_fail() {
	expect_status 125 pcapture --count --results - -- true
	expect_grep 'printed no results' err
	expect_status 125 pcapture --count --results - -- echo '{ "a": '
	expect_grep "cannot read the command's results" err
	expect_eq "$(field end status out)" 125
	expect_status 3 pcapture --count --results - -- "$FIXTURE/harness" 1 3
	expect_grep '\| PASS' err
}

run_tests
