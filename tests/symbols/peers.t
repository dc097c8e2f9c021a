#!/usr/bin/env bash
# Whole pipelines on programs that trip profilers, and beside perf script.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

list_awkward_programs() { "$HERE/awkward-programs" . >cases; }

test_awkward_programs() {
	local name end command made
	need gcc objcopy
	once list_awkward_programs
	cp -a "$made"/* .
	while IFS=$'\t' read -r name end command; do
		echo "$name" >&2
		# shellcheck disable=SC2086
		capture -- $command </dev/null
		pbuildid -q --debug-dir . raw | field sample frames >stacks
		expect_between $(($(wc -l <stacks) / 2 + 1)) "$(grep -Ec "(^|;)$end\$" stacks)" 1e9
		cp stacks "stacks.$name"
	done <cases
	expect_grep ';first;' stacks.plugins
	expect_grep ';second;' stacks.plugins
}

# Prints, for each sample, its functions in the program itself.
by_perf() {
	perf script -i data --no-inline -F tid,ip,sym,dso | awk '
		/\/app\)$/ { frames = $2 (frames ? ";" frames : "") }
		/^$/ { print frames; frames = "" }'
}

by_us() {
	pcapture -b -i data | pbuildid -q --no-inline --text | grep ^sample | pdecode --fields frames,dsos |
		awk -F '\t' '$1 != "frames" {
			count = split($1, frames, ";"); split($2, dsos, ";"); line = ""
			for (i = 1; i <= count; i++)
				if (dsos[i] == "app")
					line = line (line ? ";" : "") frames[i]
			print line
		}'
}

test_stacks_are_those_of_perf_script() {
	local graph
	need_x86
	need gcc perf
	need_perf_events
	compile_once app gcc -O1 -g -fno-omit-frame-pointer -pthread "$PROGRAMS/calls.c"
	for graph in fp dwarf; do
		"${PERF_RECORD[@]}" -m 1024 -e cpu-clock:u --call-graph $graph -o data -- \
			sh -c './app outer; ./app sort; ./app realign; ./app thread'
		by_perf >theirs
		by_us >ours
		expect_grep 'main;realign;outer;hot' theirs
		expect_eq "$(wc -l <ours)" "$(wc -l <theirs)"

		# Some builds of perf stop in the C library, and skip a frame when a sample is there.
		paste ours theirs | grep 'hot$' >both
		expect_between $(($(grep -c 'hot$' ours) * 9 / 10)) "$(wc -l <both)" 1e9
		awk -F '\t' 'substr($1, length($1) - length($2) + 1) != $2' both >unlike
		refute_grep . unlike
	done
}

run_tests
