#!/usr/bin/env bash
# The tutorial's commands work as they stand, and find what it says that they find.
. tests/harness/test.sh

# follow HEADING: runs the commands of that section, and leaves what they print in `out`.
# Only a comparison may answer no.
follow() {
	sed -n "/^\.Sh $1/,/^\.Sh/ s/^\\$ //p" "$ROOT/man/perfpipe-tutorial.7" |
		sed -E 's/\\e/\\/g; s/^(.*regression|ci-gate).*/& || echo "status $?"/' >commands
	PATH=$PATH:$ROOT/contrib bash -eo pipefail commands >out
}

fetch_programs() {
	need cc git
	need_perf_events
	cp "$ROOT"/contrib/demo/*.c .
}

test_from_a_slow_program_to_its_line() {
	fetch_programs
	follow 'FROM A SLOW'
	expect_grep '% .* count_by_trial +primes$' out
	expect_grep 'primes.c:1[34] +is_prime$' out
	expect_grep 'n % d == 0' primes.html
}

test_from_a_hung_program_to_its_lock() {
	fetch_programs
	need_root
	follow 'FROM A HUNG'
	expect_grep 'checking_lock > .*spend > transfer' out
	expect_grep 'savings_lock > .*save > transfer' out
}

test_from_nothing_to_a_gate() {
	fetch_programs
	git config --global user.name test
	git config --global user.email test@example.org
	sed -i 's/trial_limit = [0-9]*, sieve_limit = [0-9]*/trial_limit = 400000, sieve_limit = 9/' primes.c
	cc -O2 -g -o primes primes.c
	follow 'FROM NOTHING'
	expect_eq "$(grep -c '^status 1$' out)" 2
	expect_eq "$(grep -c '^regression  *is_prime' out)" 2
	expect_grep Failed perf-gate/report.html
	expect_grep '^1 revision' out
}

run_tests
