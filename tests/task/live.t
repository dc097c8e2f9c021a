#!/usr/bin/env bash
# pctxsw on the running kernel, against the program's own clock.
. tests/harness/test.sh

setup() {
	need_perf_events
	cc -O1 -g -o sleeper "$HERE/programs/sleeper.c"
	pcapture --switch --text -o raw -- ./sleeper >slept
}

# The periods of the samples that have the frame $1, added up.
time_under() { grep -E "frames=([^	]*;)?$1(;|	)" | field sample period | awk '{ n += $1 } END { printf "%.0f", n }'; }

test_sleeps_show_under_the_function_that_slept() {
	need_root
	pctxsw --off-cpu "$FIXTURE/raw" | pbuildid >named
	expect_between 495000000 "$(time_under take_naps <named)" "$(<"$FIXTURE/slept")"
	presult report -f folded named >stacks
	expect_grep 'main;take_naps;.*nanosleep' stacks
}

test_wall_time_has_the_work_and_the_sleep() {
	need_root
	pctxsw --wall "$FIXTURE/raw" | pbuildid >named
	expect_between 495000000 "$(time_under take_naps <named)" 1e12
	expect_between 70000000 "$(grep state=running named | time_under work)" 250000000
}

test_running_and_waiting_make_up_the_life() {
	born=$(grep exec=1 "$FIXTURE/raw" | field comm time)
	life=$(($(field exit time "$FIXTURE/raw") - born))
	read -r _ _ running blocked preempted unknown switches _ comm \
		< <(pctxsw --summary -f tsv "$FIXTURE/raw" | tail -n 1)
	expect_eq "$comm $unknown $((running + blocked + preempted))" "sleeper 0 $life"
	expect_between 495000000 "$blocked" "$life"
	expect_between 95000000 "$running" "$life"
	expect_between 10 "$switches" 1e9
}

test_an_ordinary_user_gets_times_without_stacks() {
	need_root
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip 'perf_event_paranoid is not 2'
	as_nobody pcapture --switch -- "$FIXTURE/sleeper" >raw
	expect_status 0 pctxsw --off-cpu raw
	expect_grep 'has no stack' err
	expect_between 10 "$(grep -c '^sample.*state=blocked' out)" 1e9
}

test_switches_recorded_by_perf() {
	need perf
	"${PERF_RECORD[@]}" -B -N --switch-events -o data -- "$FIXTURE/sleeper" >/dev/null
	want=$(perf script -i data --show-switch-events -F tid | grep -c 'SWITCH OUT')
	expect_eq "$(pcapture -i data | pctxsw --summary -f tsv | tail -n 1 | cut -f 7)" "$want"
}

run_tests
