#!/usr/bin/env bash
# Lines and moved code from jitdump files.
# shellcheck source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_x86
	cc -O1 -o jit "$PROGRAMS/jitdump.c"
}

# Each stretch of generated code: where in its page it is, its name and its line.
expect_history() {
	grep -F 'dso=[jit]' named >generated
	paste <(field sample ip generated | sed 's/.*\(.\)..$/\1/') <(field sample sym generated) \
		<(field sample src generated) | uniq | xargs >history
	expect_eq "$(cat history)" '0 first toy.src:11 8 first toy.src:11 0 second toy.src:22'
	refute_grep 'sym=\[anon\]' named
}

test_stream_needs_the_file_no_more() {
	profile -- "$FIXTURE/jit"
	rm jit-*.dump
	name_raw
	expect_history
}

test_file_that_is_written_at_exit() {
	profile -- "$FIXTURE/jit" buffered
	expect_history
}

test_file_that_is_cut_anywhere() {
	profile -- "$FIXTURE/jit" buffered
	grep -v ^jit raw >without && mv without raw
	for size in 330 200 90 41 7; do
		truncate -s $size jit-*.dump
		name_raw
		expect_grep 'sym=\[anon\]' named
	done
}

run_tests
