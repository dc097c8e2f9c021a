#!/usr/bin/env bash
# How often the gate is wrong on made-up benchmarks whose truth is known.
. tests/harness/test.sh

setup() { need python3; }

# simulate KEY=VALUE...: sets `failures`, `regressions` and `covered`.
simulate() {
	python3 "$HERE/simulate.py" metrics "$@" >counts
	read -r failures regressions covered <counts
}

test_false_alarms_are_rare_however_many_metrics() {
	for design in pairs=1 pairs=3 pairs=20 paired=0; do
		simulate trials=40 count=20 size=10 "$design"
		expect_between 0 "$failures" 2
	done
}

test_a_machine_that_slows_down_halfway_raises_no_alarm() {
	simulate trials=40 count=5 drift=1
	expect_between 0 "$failures" 1
}

test_pairs_see_through_that_and_plain_runs_do_not() {
	simulate trials=40 change=10 drift=1
	expect_between 38 "$regressions" 40
	simulate trials=40 change=10 drift=1 paired=0
	expect_between 0 "$regressions" 20
}

test_a_slowdown_is_caught_among_five_metrics() {
	simulate trials=40 count=5 change=10
	expect_eq "$failures" 40
	expect_between 170 "$regressions" 200
}

test_a_change_below_the_threshold_passes_however_sure() {
	simulate trials=20 change=1 size=1 pairs=100
	expect_eq "$failures" 0
}

# Five main metrics share half of what is left, so each gets 95%: of 300 that is 285, give or take 4.
test_intervals_hold_the_truth_as_often_as_they_claim() {
	local design
	for design in pairs=5 pairs=20; do
		simulate trials=60 count=5 change=5 confidence=50 "$design"
		expect_between 274 "$covered" 295
	done
}

test_the_function_is_ranked_first_and_none_blamed_in_vain() {
	read -r _ first < <(python3 "$HERE/simulate.py" functions trials=20 change=10)
	expect_between 19 "$first" 20
	read -r blamed _ < <(python3 "$HERE/simulate.py" functions trials=20)
	expect_between 0 "$blamed" 1
}

run_tests
