#!/usr/bin/env bash
# Node's functions, and what it is asked for to show them.
# shellcheck source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

WORK=$PROGRAMS/work.js

setup() { need node; }

maps_left() { field comm pid named | sort -u | sed 's|.*|/tmp/perf-&.map|' | { xargs ls 2>/dev/null || true; }; }

expect_nothing_left() {
	expect_eq "$(maps_left)" ''
	expect_eq "$(find . -name '*.log' -o -name '*.dump')" ''
}

test_each_version_through_a_script() {
	for node in node ${NODES-}; do
		echo "$node"
		profile -- sh -c "$node -e 0; $node $WORK; true"
		expect_callers '(^|;)fib(;|$)' 'node::Start;.*;<anonymous> \(work.js:1\);.*main;(.*;)?fib' 90
		expect_eq "$(commonest fib dso) $(commonest fib src)" "work.js $(place_of 'function fib' "$WORK")"
		expect_nothing_left
	done
}

test_options_and_output_are_kept() {
	NODE_OPTIONS='--title="a title"' profile -- node -p process.title
	expect_eq "$(cat out err)" 'a title'
	expect_nothing_left
}

test_read_only_directory() {
	need_ordinary_user
	cp "$WORK" .
	for node in node ${NODES-}; do
		as_nobody sh -c "cd / && pcapture -q -o $PWD/raw -- $node $PWD/work.js" >out
		name_raw
		expect_samples 'main;(.*;)?fib'
		expect_eq "$(cat out)" ''
		expect_nothing_left
	done
}

test_says_when_a_script_starts_a_new_node_in_a_read_only_directory() {
	need_perf_events
	for node in node ${NODES-}; do
		pcapture -o raw -- sh -c "cd /proc/sys && $node $WORK" >out 2>err
		if (($("$node" -p 'parseInt(process.versions.node)') > 22)); then
			expect_grep 'cannot be helped in a read-only directory' err
		else
			expect_eq "$(cat out)" ''
		fi
	done
}

test_node_that_outlives_the_capture_passes_no_options_on() {
	need_perf_events
	mkfifo started go seen
	cat >server.js <<-'EOF'
		const fs = require('fs');
		fs.writeFileSync('started', '');
		fs.readFileSync('go');
		fs.writeFileSync('seen', require('child_process').execSync('echo $NODE_OPTIONS'));
	EOF
	NODE_OPTIONS=--no-warnings pcapture -q -o raw -- sh -c 'node server.js & cat started' 2>err
	: >go
	expect_eq "$(cat seen)" --no-warnings
}

test_says_when_a_script_drops_the_options() {
	need_perf_events
	pcapture -o raw -- env NODE_OPTIONS= node "$WORK" 2>err
	expect_grep "Node's functions stay unseen" err
}

test_no_help_where_it_is_not_wanted() {
	need_perf_events
	for options in --count --no-runtimes '--count -r 1 --warmup 1'; do
		# shellcheck disable=SC2086,SC2016
		pcapture -q -o raw $options -- sh -c 'echo "${NODE_OPTIONS-}" >>seen'
	done
	refute_grep . seen
}

test_files_that_the_user_asked_for_stay() {
	profile -- node --perf-basic-prof --prof "$WORK"
	maps_left >maps
	xargs -r rm <maps
	expect_grep perf- maps
	ls isolate-*.log
}

test_lines_from_its_jitdump() {
	for node in node ${NODES-}; do
		profile -- "$node" --perf-prof --max-inlined-bytecode-size=0 "$WORK"
		expect_eq "$(commonest mix src)" "$(place_of 'the hot line' "$WORK")"
		expect_eq "$(maps_left)" ''
		rm jit-*.dump
	done
}

run_tests
