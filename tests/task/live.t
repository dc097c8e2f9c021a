#!/usr/bin/env bash
# pctxsw on the running kernel, against what the programs know of themselves.
. tests/harness/test.sh

WARM_CACHE=1

setup() {
	need_perf_events
	compile_once sleeper cc -O1 -g "$HERE/programs/sleeper.c"
	compile_once waiters cc -O1 -g -pthread "$HERE/programs/waiters.c"
	pcapture --switch --text -o raw -- ./sleeper >slept
}

waits() { pctxsw -q --off-cpu "$@" | pbuildid -q --text >named; }

sum() { awk '{ n += $1 } END { printf "%.0f", n }'; }

# ms REGEX...: the length of the waits in `named` that match them all.
ms() {
	local samples regex
	samples=$(grep ^sample named)
	for regex; do samples=$(grep -E -- "$regex" <<<"$samples" || true); done
	echo $(($(field sample period <<<"$samples" | sum) / 1000000))
}

in_function() { echo "frames=([^	]*;)?$1(;|	)"; }

# column NAME: of the summary on standard input, for each thread.
column() { awk -F'\t' -v key="$1" 'NR == 1 { for (i = 1; $i != key; i++); next } { print $i }'; }

# all_in_call PID NUMBER THREADS: are so many threads asleep in this system call?
all_in_call() { [[ $(cat /proc/"$1"/task/*/syscall | grep -c "^$2 ") == "$3" ]]; }

first_cpu() { taskset -cp $$ | sed 's/.*: //; s/[-,].*//'; }

test_sleeps_show_under_the_function_that_slept() {
	need_bpf
	waits "$FIXTURE/raw"
	expect_between 495 "$(ms "$(in_function take_naps)")" "$(($(<"$FIXTURE/slept") / 1000000))"
	expect_between 300 "$(ms state=blocked waker=timer 'main;take_naps;.*hrtimer_nanosleep')" 1e6
}

test_wall_time_has_the_work_and_the_sleep() {
	need_bpf
	pctxsw --wall "$FIXTURE/raw" | pbuildid --text >named
	expect_between 495 "$(ms "$(in_function take_naps)")" 1e6
	expect_between 70 "$(ms state=running "$(in_function work)")" 250
}

# A timer starts before its thread has left the CPU, so only a sum has a lower bound.
test_running_and_waiting_make_up_the_life() {
	born=$(grep exec=1 "$FIXTURE/raw" | field comm time)
	life=$(($(field exit time "$FIXTURE/raw") - born))
	IFS=$'\t' read -r _ _ running blocked preempted unknown switches _ comm runnable _ \
		< <(pctxsw --summary -f tsv "$FIXTURE/raw" | tail -n 1)
	expect_eq "$comm $((running + blocked + runnable + preempted + unknown))" "sleeper $life"
	expect_between 590000000 "$life" 1e12
	expect_between 1 "$blocked" "$(<"$FIXTURE/slept")"
	expect_between 90000000 "$running" "$life"
	expect_between 10 "$switches" 1e9
}

test_the_line_of_a_wait_is_the_programs() {
	need_bpf
	pctxsw --off-cpu "$FIXTURE/raw" | pbuildid -q --lines |
		presult report -f tsv --by line --where state=blocked >out
	line=$(grep -n 'nanosleep(' "$HERE/programs/sleeper.c" | cut -d: -f1)
	sed -n 2p out | grep -q "sleeper.c:$line	"
}

test_a_deadlock_shows_each_thread_and_its_lock() {
	need_bpf
	need_x86
	"$FIXTURE/waiters" deadlock &
	wait_for all_in_call $! 202 2
	pcapture -q --switch -p $! -d 0.2 -o raw
	waits raw
	expect_between 200 "$(ms "tid=$!	" lock=second_lock 'main;.*want_second;.*futex_wait')" 1e6
	expect_between 200 "$(ms state=blocked lock=first_lock "$(in_function want_first)")" 1e6
}

test_an_ordinary_user_sees_a_deadlock_too() {
	need_paranoid_2
	as_nobody pcapture --switch -d 1 -o raw -- "$FIXTURE/waiters" deadlock 2>err
	expect_grep 'no wakers.*root' err
	waits raw
	expect_between 100 "$(ms state=blocked lock=second_lock "$(in_function want_second)")" 1e6
	expect_between 100 "$(ms state=blocked lock=first_lock "$(in_function want_first)")" 1e6
}

test_reading_a_stack_interrupts_no_system_call() {
	need_root
	need_x86
	mkfifo input
	"$FIXTURE/waiters" epoll <input &
	exec 3>input
	wait_for all_in_call $! 232 1
	for how in --quiet --no-bpf; do
		pcapture -q "$how" --switch -p $! -d 0.05 -o raw
		waits raw
		expect_between 50 "$(ms 'main;await_input;epoll_wait')" 1e6
	done
	echo >&3
	wait $!
}

test_a_wait_names_its_waker_and_its_lock() {
	need_bpf
	pcapture -q --switch -o raw -- "$FIXTURE/waiters" handover
	waits raw
	pid=$(field exit pid named | sort -u)
	expect_between 50 "$(ms lock=first_lock waker=give_lock "wakertid=$pid	" take_lock)" 1e6
	refute_grep 'ustack=|regs=|^wakeup.*stack=' named
	presult report -f trace named >out
	expect_eq "$(grep -c '"ph":"s"' out)" "$(grep -c '^wakeup.*wakertid' named)"

	pbuildid -q raw | pctxsw -q --off-cpu --text >named
	expect_between 50 "$(ms lock=first_lock waker=give_lock)" 1e6
}

test_an_outsider_that_wakes_is_not_looked_into() {
	need_bpf
	need_x86
	mkfifo input
	pcapture -q --switch --text -o raw -- "$FIXTURE/waiters" epoll <input &
	exec 3>input
	wait_for grep -qs exec=1 raw
	wait_for all_in_call "$(field comm pid raw)" 232 1
	echo >&3
	wait $!
	expect_grep "^wakeup.*waker=unknown	wakertid=$BASHPID\$" raw
	refute_grep "	[pt]id=$BASHPID	" raw
}

test_waiting_for_a_cpu_is_not_blocked() {
	need_bpf
	chrt -f 1 true || skip 'may not run a real-time thread'
	for how in --quiet --no-bpf; do
		pcapture -q "$how" --switch -o raw -- \
			taskset -c "$(first_cpu)" "$FIXTURE/waiters" starve >delay
		pctxsw -q --off-cpu --text raw >named
		tid=$(field fork tid named)
		expect_between "$(($(<delay) * 8 / 10))" "$(ms "	tid=$tid	" 'state=[^b]')" 1e6
		expect_between 1 "$(ms "	tid=$tid	" state=blocked)" 1e6
	done
}

# The rings hold all of it, however late they are read.
test_a_flood_of_waits_is_small_exact_and_fair() {
	need_root
	for how in --quiet --no-bpf; do
		pcapture -q "$how" --switch --text -F 1 --buffer 64M --stack-size 2K -o raw -- \
			taskset -c "$(first_cpu)" "$FIXTURE/waiters" flood >share
		expect_eq "$(field end lost raw)" 0
		expect_between 1 "$(grep -c ^sample raw)" 8000
		pctxsw -q --summary -f tsv raw >summary
		expect_between 12000 "$(column switches <summary | head -n 1)" 1e6

		waits raw
		expect_eq "$(field sample period named | sum)" \
			"$(tail -n +2 summary | cut -f 4-6,10 | tr '\t' '\n' | sum)"
		longer=$(ms ask_longer) brief=$(ms ask_briefly)
		read -r least most <share
		expect_between $((least - 15)) $((100 * longer / (longer + brief))) $((most + 15))

		# A pause whose wake-up went unseen is `waiting`.
		grep -v count= named | grep -E 'state=(blocked|waiting).*pause_once' >pauses
		expect_between 4 "$(wc -l <pauses)" 8
	done
}

test_time_outside_the_enabled_stretch_does_not_count() {
	mkfifo control
	pcapture -q --switch --control control --text -o raw -- \
		sh -c 'sleep 0.1; echo enable >control; sleep 0.2; echo disable >control; sleep 0.2'
	read -r start stop < <(field sched time raw | xargs)
	pctxsw -q --summary -f tsv raw >summary
	expect_between 1 "$(column blocked <summary | head -n 1)" "$((stop - start))"
}

test_an_ordinary_user_gets_long_sleeps_with_their_stacks() {
	need_paranoid_2
	as_nobody pcapture -q --switch -o raw -- "$FIXTURE/sleeper" >/dev/null
	waits raw
	expect_between 250 "$(ms state=blocked 'main;take_naps;')" 1e6
}

test_switches_recorded_by_perf() {
	need perf
	"${PERF_RECORD[@]}" -B -N --switch-events -o data -- "$FIXTURE/sleeper" >/dev/null
	want=$(perf script -i data --show-switch-events -F tid | grep -c 'SWITCH OUT')
	expect_eq "$(pcapture -i data | pctxsw --summary -f tsv | column switches)" "$want"
}

run_tests
