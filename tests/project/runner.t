#!/usr/bin/env bash
# tests/run gives each build to the tests, and no kind of failure gets past it.
. tests/harness/test.sh

# The one tool of each build prints the build's name. The second looks sanitized.
setup() {
	mkdir -p plain/bin asan/bin
	printf '#!/bin/sh\necho plain\n' >plain/bin/pdecode
	printf '#!/bin/sh\necho asan # __asan_init\n' >asan/bin/pdecode
	chmod +x ./*/bin/pdecode
}

# expect_run STATUS LAST-LINE BODY: runs a test with that body against both builds.
expect_run() {
	printf '. tests/harness/test.sh\ntest_it() { %s; }\nrun_tests\n' "$3" >it.t
	expect_status "$1" env -u BUILD -u ONLY \
		"$ROOT/tests/run" --build "$FIXTURE/plain" --build "$FIXTURE/asan" "$PWD/it.t"
	expect_eq "$(tail -n 1 out)" "$2"
}

test_each_build_is_the_one_on_the_path() {
	expect_run 0 '2 passed, 0 failed, 0 skipped' "pdecode >>'$PWD/seen'"
	expect_eq "$(sort seen | xargs)" 'asan plain'
}

test_a_failure_a_skip_and_a_death() {
	expect_run 1 '0 passed, 2 failed, 0 skipped' 'false; true'
	expect_run 0 '1 passed, 0 failed, 1 skipped' 'skip_if_sanitized why'
	expect_run 1 '0 passed, 2 failed, 0 skipped' 'kill -KILL $$'
}

test_a_finding_of_a_sanitizer_in_a_test_that_passes() {
	# shellcheck disable=SC2016 # for that test to expand
	expect_run 1 '1 passed, 1 failed, 0 skipped' \
		'[[ ! $SANITIZED ]] || echo "SUMMARY: a leak" >"${ASAN_OPTIONS##*log_path=}.1"'
	expect_grep 'SUMMARY: a leak' out
}

run_tests
