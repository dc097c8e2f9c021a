#!/usr/bin/env bash
# Wake-ups, locks and sampled waits, on streams with a known answer.
. tests/harness/test.sh

# waits FIELDS: of each wait in the file `in`, with - for an absent one.
waits() {
	pctxsw -q --off-cpu in | pdecode --fields "$1" |
		awk -F'\t' '{ for (i = 1; i <= NF; i++) if ($i == "") $i = "-"; $1 = $1; print }'
}

# tid running blocked preempted unknown runnable longest_delay
summary() { pctxsw -q --summary -f tsv in | tail -n +2 | cut -f 2-6,10,11 | tr '\t' ' '; }

setup() {
	records >woken <<-'EOF'
		sched  time=1000  op=start  source=wakeup
		switch  time=1000  cpu=0  pid=1  tid=1  dir=in
		switch  time=1000  cpu=1  pid=1  tid=2  dir=in
		switch  time=1100  cpu=0  pid=1  tid=1  dir=out
		wakeup  time=1400  woken=1  waker=give  wakertid=2
		switch  time=1450  cpu=0  pid=1  tid=1  dir=in
		sample  time=1451  pid=1  tid=1  event=context-switches  stack=0xa  dir=in  lock=0x40
		sched  time=1500  op=stop  source=wakeup
	EOF
}

test_a_wakeup_splits_a_sleep() {
	cp "$FIXTURE/woken" in
	expect_eq "$(waits time,period,state,stack,lock,waker,wakertid)" \
		$'1100 300 blocked 0xa 0x40 give 2\n1400 50 runnable 0xa - scheduler -'
	expect_eq "$(summary)" $'1 150 300 0 0 50 50\n2 500 0 0 0 0 0'
}

test_a_time_range_clips_a_wait() {
	pctxsw --off-cpu "$FIXTURE/woken" >in
	total() { presult report -q -f folded "$@" | awk '{ n += $NF } END { print n }'; }
	expect_eq "$(total --time 1200..1300 in) $(total --time 1390..1420 in)" '100 30'
	expect_eq "$(grep ^sample in | total --time 100ns..150ns)" 50
	presult report -q -f trace --time 1200..1300 in >out
	expect_grep '"ts":1.200,"dur":0.100,.*"lock":"0x40","waker":"give".*"name":"blocked"' out
}

test_a_wakeup_is_a_flow() {
	pctxsw "$FIXTURE/woken" | presult report -q -f trace >out
	expect_grep '"ph":"s","pid":1,"tid":2,"ts":1.400,.*"id":1}' out
	expect_grep '"ph":"f","pid":1,"tid":1,"ts":1.400,.*"id":1}' out
}

test_a_thread_woken_on_its_way_to_sleep_is_runnable() {
	records >in <<-'EOF'
		sched  time=1  op=start  source=wakeup
		switch  time=10  cpu=0  pid=1  tid=1  dir=in
		wakeup  time=19  woken=1
		switch  time=20  cpu=0  pid=1  tid=1  dir=out
		switch  time=30  cpu=0  pid=1  tid=1  dir=in
		switch  time=40  cpu=0  pid=1  tid=1  dir=out
		switch  time=70  cpu=0  pid=1  tid=1  dir=in
	EOF
	expect_eq "$(waits period,state)" $'10 runnable\n30 waiting'
}

test_root_is_advised_only_where_it_would_help() {
	grep -Ev '^(wakeup|sample)' "$FIXTURE/woken" >in
	expect_status 0 pctxsw --off-cpu in
	expect_grep 'has no stack$' err
	expect_grep 'their wake-ups are missing$' err

	sed -i s/source=wakeup/source=schedstat/ in
	expect_status 0 pctxsw --off-cpu in
	expect_eq "$(grep -c 'as root' err)" 2
}

test_sleepers_wait_from_start_to_stop() {
	records >in <<-'EOF'
		sched  time=100  op=start  source=wakeup
		schedstat  time=100  pid=1  tid=1  state=blocked
		sample  time=100  pid=1  tid=1  event=context-switches  stack=0xa
		schedstat  time=100  pid=1  tid=2  state=preempted
		schedstat  time=100  pid=1  tid=3  state=blocked
		switch  time=101  cpu=0  pid=1  tid=3  dir=out
		sched  time=200  op=stop  source=wakeup
		switch  time=250  cpu=0  pid=1  tid=1  dir=in
		sched  time=500  op=start  source=wakeup
		schedstat  time=500  pid=1  tid=1  state=blocked
		sched  time=530  op=stop  source=wakeup
		mark  time=900
	EOF
	expect_eq "$(summary)" $'1 0 130 0 0 0 0\n2 0 0 100 0 0 100\n3 0 99 0 0 0 0'
	expect_eq "$(waits tid,period,stack | grep '^1 ')" $'1 100 0xa\n1 30 -'
}

test_the_kernels_totals_stand_in_for_wakeups() {
	records >in <<-'EOF'
		sched  time=1  op=start  source=schedstat
		schedstat  time=1  pid=1  tid=1  delay=1000
		switch  time=10  cpu=0  pid=1  tid=1  dir=in
		switch  time=20  cpu=0  pid=1  tid=1  dir=out
		schedstat  time=50  pid=1  tid=1  state=blocked  delay=1000  lock=0x40
		switch  time=120  cpu=0  pid=1  tid=1  dir=in
		switch  time=130  cpu=0  pid=1  tid=1  dir=out  preempt=1
		switch  time=135  cpu=0  pid=1  tid=1  dir=in
		schedstat  time=140  pid=1  tid=1  state=running  delay=1045
		switch  time=200  cpu=0  pid=1  tid=1  dir=out
		schedstat  time=210  pid=1  tid=1  state=blocked  delay=1045
		schedstat  time=230  pid=1  tid=1  state=running  delay=1045
		switch  time=300  cpu=0  pid=1  tid=1  dir=in
		exit  time=301  pid=1  tid=1
	EOF
	expect_eq "$(waits period,state,lock | xargs)" \
		'60 blocked 0x40 40 runnable - 5 preempted - 10 blocked - 20 waiting - 70 runnable -'
	expect_status 0 pctxsw --summary in
	expect_grep 'may have been blocked or waiting for a CPU' err
}

test_switches_alone_are_not_called_just_blocked() {
	grep ^switch "$FIXTURE/woken" >in
	expect_status 0 pctxsw --summary in
	expect_grep 'Blocked or runnable' out
	expect_grep 'no wake-ups' err
}

test_a_picked_wait_stands_for_those_before_it() {
	{
		echo 'sched  time=1  op=start  source=wakeup'
		for i in 1 2 3 4 5 6; do
			echo "switch  time=${i}00  cpu=0  pid=1  tid=1  dir=out  preempt=1"
			echo "switch  time=${i}10  cpu=0  pid=1  tid=1  dir=in"
			[[ $i != [14] ]] ||
				echo "sample  time=${i}11  pid=1  tid=1  event=cs  stack=0x$i  dir=in  sampled=preempted"
		done
	} | records >in
	expect_eq "$(waits period,count,stack | xargs)" '5 1 0x1 30 3 0x4 25 2 0x4'
}

test_a_thread_that_calls_exec_lives_on() {
	records >in <<-'EOF'
		switch  time=10  cpu=0  pid=1  tid=1  dir=in
		switch  time=10  cpu=1  pid=1  tid=2  dir=in
		exit  time=20  pid=1  tid=1
		comm  time=30  pid=1  tid=1  name=next  exec=1
		switch  time=40  cpu=1  pid=1  tid=1  dir=out  preempt=1
		switch  time=90  cpu=1  pid=1  tid=1  dir=in
		exit  time=100  pid=1  tid=1
	EOF
	expect_eq "$(summary | cut -d' ' -f 1-5)" $'1 10 0 0 0\n1 40 0 50 0'
}

test_damaged_packed_switches_are_refused() {
	printf 'switches\ttime=1\tdata=%s\n' "$(printf '\x04\x07\x01' | base64)" >in
	expect_status 2 pctxsw in
	expect_grep 'line 1: .*damaged' err
}

run_tests
