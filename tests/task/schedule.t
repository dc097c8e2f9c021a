#!/usr/bin/env bash
# pctxsw on streams with a known answer.
. tests/harness/test.sh

slices() { pctxsw -q "$@" | grep '^slice' | cut -f 2- | tr '\t' ' '; }

# tid running blocked preempted unknown switches migrations
summary() { pctxsw -q --summary -f tsv "$@" | tail -n +2 | cut -f 2-8 | tr '\t' ' '; }

setup() {
	records >two <<-'EOF'
		run  name=two
		comm  time=100  pid=7  tid=7  name=app  exec=1
		fork  time=110  pid=7  tid=8  ppid=7  ptid=7
		switch  time=115  cpu=1  pid=7  tid=8  dir=in
		sample  time=118  cpu=0  pid=7  tid=7  event=cpu-clock  period=18  ip=0xc
		sample  time=119  cpu=0  pid=7  tid=7  event=context-switches  period=1  stack=0xa;0xb
		switch  time=120  cpu=0  pid=7  tid=7  dir=out
		switch  time=130  cpu=1  pid=7  tid=8  dir=out  preempt=1
		switch  time=150  cpu=0  pid=7  tid=8  dir=in
		exit  time=160  pid=7  tid=8
		switch  time=170  cpu=0  pid=7  tid=7  dir=in
		switch  time=180  cpu=0  pid=7  tid=7  dir=out
		end  status=0  time=200
	EOF
}

test_slices_leave_unknown_bounds_out() {
	expect_eq "$(slices "$FIXTURE/two")" 'cpu=0 pid=7 tid=7 end=120 state=blocked
cpu=1 pid=7 tid=8 start=115 end=130 state=preempted
cpu=0 pid=7 tid=8 start=150 end=160 state=exited
cpu=0 pid=7 tid=7 start=170 end=180 state=blocked'
}

test_times_add_up_to_each_life() {
	expect_eq "$(summary "$FIXTURE/two")" $'7 30 70 0 0 2 0\n8 25 0 25 0 1 1'
}

test_waits_carry_the_stack_of_their_own_switch() {
	expect_status 0 pctxsw --off-cpu "$FIXTURE/two"
	expect_eq "$(pdecode --fields tid,event,period,state,stack out | tr '\t' ' ')" \
		"$(printf '%s\n' '8 off-cpu 5 preempted ' '8 off-cpu 20 preempted ' \
			'7 off-cpu 50 blocked 0xa;0xb' '7 off-cpu 20 blocked ')"
	expect_grep 'has no stack' err
}

test_wall_is_one_event_in_nanoseconds() {
	pctxsw -q --wall "$FIXTURE/two" >out
	expect_eq "$(field sample event out | sort -u)" wall
	expect_grep $'period=18\tstate=running' out

	sed 's/cpu-clock\tperiod=18/cycles\tperiod=99999/' "$FIXTURE/two" | pctxsw -q --wall >out
	expect_grep $'period=18\tstate=running' out
}

test_a_second_pass_adds_nothing() {
	pctxsw -q "$FIXTURE/two" >once
	pctxsw -q once | cmp - once
	grep -Ev '^(thread|slice|pstream)' once | cmp - "$FIXTURE/two"
}

test_cpu_wide_switches_name_both_sides() {
	records >in <<-'EOF'
		thread  pid=1  tid=1  source=given
		switch  time=10  cpu=3  pid=2  tid=2  dir=in  otherpid=1  othertid=1
		switch  time=20  cpu=3  pid=2  tid=2  dir=out  otherpid=0  othertid=0
		switch  time=21  cpu=3  pid=0  tid=0  dir=in  otherpid=2  othertid=2
		switch  time=30  cpu=3  pid=0  tid=0  dir=out  otherpid=2  othertid=3
		switch  time=31  cpu=3  pid=2  tid=3  dir=in  otherpid=0  othertid=0
		exit  time=35  pid=2  tid=3
		switch  time=40  cpu=3  pid=-1  tid=-1  dir=out  otherpid=1  othertid=1
		switch  time=41  cpu=3  pid=1  tid=1  dir=in  otherpid=-1  othertid=-1
	EOF
	expect_eq "$(slices in)" 'cpu=3 pid=1 tid=1 end=10
cpu=3 pid=2 tid=2 start=10 end=20 state=blocked
cpu=3 pid=2 tid=3 start=31 end=40 state=exited
cpu=3 pid=1 tid=1 start=41'
	expect_eq "$(pctxsw -q in | field thread source | xargs)" 'given switch switch'

	records <<<'auxinfo  threads=given' | cat - in >listed
	expect_eq "$(slices listed)" $'cpu=3 pid=1 tid=1 end=10\ncpu=3 pid=1 tid=1 start=41'
}

test_missing_switches_are_unknown_time() {
	records >in <<-'EOF'
		switch  time=10  cpu=0  pid=1  tid=1  dir=in
		switch  time=20  cpu=0  pid=2  tid=2  dir=in
		switch  time=30  cpu=1  pid=2  tid=2  dir=in
		switch  time=40  cpu=1  pid=2  tid=2  dir=out
		switch  time=50  cpu=0  pid=2  tid=2  dir=out
	EOF
	expect_eq "$(slices in)" 'cpu=0 pid=1 tid=1 start=10
cpu=0 pid=2 tid=2 start=20
cpu=1 pid=2 tid=2 start=30 end=40 state=blocked
cpu=0 pid=2 tid=2 end=50 state=blocked'
	expect_eq "$(summary in)" $'1 0 0 0 40 0 0\n2 10 0 0 20 2 2'
	expect_status 0 pctxsw in
	expect_grep 'switches are missing' err
}

test_nothing_is_claimed_across_lost_records() {
	records >in <<-'EOF'
		switch  time=10  cpu=0  pid=1  tid=1  dir=in
		switch  time=20  cpu=0  pid=1  tid=1  dir=out
		switch  time=25  cpu=0  pid=2  tid=2  dir=in
		lost  time=90  cpu=0  count=12
		switch  time=95  cpu=0  pid=2  tid=2  dir=out
		switch  time=100  cpu=0  pid=1  tid=1  dir=in
	EOF
	expect_eq "$(summary in)" $'1 10 0 0 80 1 0\n2 0 5 0 70 1 0'
	expect_eq "$(pctxsw -q --off-cpu in | field sample period)" 5
}

test_the_start_of_a_trace_counts_only_without_its_switch() {
	records >in <<-'EOF'
		switch  time=10  cpu=0  pid=1  tid=1  dir=in  reason=trace-start
		switch  time=20  cpu=0  pid=1  tid=1  dir=out
		switch  time=30  cpu=1  pid=1  tid=1  dir=in
		switch  time=31  cpu=1  pid=1  tid=1  dir=in  reason=trace-start
		switch  time=40  cpu=1  pid=1  tid=1  dir=out
	EOF
	expect_eq "$(summary in)" '1 20 10 0 0 2 1'
}

test_a_reused_id_is_a_new_thread() {
	records >in <<-'EOF'
		switch  time=10  cpu=0  pid=1  tid=5  dir=in
		exit  time=20  pid=1  tid=5
		fork  time=30  pid=1  tid=5  ppid=1  ptid=1
		switch  time=33  cpu=1  pid=1  tid=5  dir=in
		switch  time=40  cpu=1  pid=1  tid=5  dir=out
		switch  time=50  cpu=0  pid=9  tid=5  dir=in
		switch  time=51  cpu=0  pid=9  tid=5  dir=out
	EOF
	expect_eq "$(summary in | cut -d' ' -f 1,2,4,7)" $'5 10 0 0\n5 7 3 0\n5 1 0 0'
}

test_no_switches_is_a_negative_answer() {
	grep -v '^switch' "$FIXTURE/two" >in
	expect_status 1 pctxsw --summary in
	expect_grep 'pcapture --switch' err
	expect_status 0 pctxsw in
	refute_grep '^slice' out
}

test_a_bad_switch_is_refused_by_line() {
	printf 'mark\tname=a\nswitch\ttime=1\ttid=1\tdir=up\n' >in
	expect_status 2 pctxsw in
	expect_grep 'in: line 2: .*dir=in' err
}

test_the_switches_of_a_hardware_trace() {
	need_shared data/lldb/trace.json
	pcapture -i "$SHARED/data/lldb/trace_missing_threads.json" 2>/dev/null | pctxsw -q >out
	expect_eq "$(grep -c '^switch' out)" 302
	expect_eq "$(grep -w tid=3497496 out | field slice cpu | xargs)" 51
	expect_eq "$(grep -w tid=3497497 out | field slice cpu | xargs)" '45 45'
	expect_eq "$(grep -w tid=3497497 out | field thread source)" switch
}

run_tests
