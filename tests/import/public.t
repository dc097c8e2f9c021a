#!/usr/bin/env bash
# Recordings from other machines and other years, against what perf report -D finds in them.
. tests/harness/test.sh

DATA=$SHARED/data/perf-data

setup() { need_shared data/perf-data/expected.tsv; }

# The shell's arithmetic wraps at 2^64, as the expected sum does.
sum() {
	local value total=0
	while read -r value; do
		total=$((total + value))
	done
	# shellcheck disable=SC2059
	printf "$1" "$total"
}

test_every_expected_row() {
	local file want rows=0
	while read -r file want; do
		pcapture -i "$DATA/$file" >stream
		expect_eq "$file $(
			grep -c '^sample' stream
			field sample tid stream | sort -u | wc -l
			field sample period stream | sum '%u\n'
			field sample ip stream | sum '%#x\n'
		)" "$file ${want//$'\t'/$'\n'}"
		grep -o $'\ttime=[0-9]*' stream | cut -d = -f 2 | sort -n -c
		rows=$((rows + 1))
	done < <(tail -n +2 "$DATA/expected.tsv")
	expect_between 20 "$rows" 1000
}

test_build_ids_are_those_that_perf_lists() {
	need perf
	for file in "$DATA"/perf.data.{armv7-3.4,i686-3.4,callgraph-3.8,remmap-3.2,intel_pt-4.14}; do
		perf buildid-list -f -i "$file" | awk '{ print $1 }' | sort -u >theirs
		pcapture -i "$file" | field map buildid | sort -u | diff - theirs
	done
}

test_branch_stacks_are_those_that_perf_dumps() {
	need perf
	pcapture -i "$DATA/perf.data.branch-4.14" >stream
	paste <(field sample brfrom stream | tr ';' '\n') <(field sample brto stream | tr ';' '\n') >ours
	perf script -f -i "$DATA/perf.data.branch-4.14" -F brstack | grep -o '0x[0-9a-f]*/0x[0-9a-f]*' |
		tr / '\t' | diff ours -
	expect_between 100 "$(wc -l <ours)" 1e9
}

test_a_32_bit_arm_machine() {
	pcapture -i "$DATA/perf.data.armv7-3.4" >stream
	expect_eq "$(field run arch stream)" armv7l
	expect_grep '^map.pid=-1.start=0x80008200.*offset=0x80008200.*anchor=_stext' stream
}

test_intel_pt_from_a_file_and_a_pipe() {
	for file in "$DATA"/perf.data.{,piped.}intel_pt-4.14; do
		pcapture -i "$file" >stream
		expect_grep '^auxinfo.format=intel_pt.cpuid=GenuineIntel-6-4E-3.scope=cpu' stream
		expect_grep '^aux.cpu=[0-9]+.offset=0x0.*data=AoICggKC' stream # a PSB packet
	done
}

run_tests
