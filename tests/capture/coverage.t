#!/usr/bin/env bash
# All the time is counted, also what cannot be sampled.
# shellcheck source=tests/capture/common.sh
. "$(dirname "$0")/common.sh"

WARM_CACHE=1

# weight REGEX FILE: the milliseconds of the named stream's stacks that match.
weight() {
	presult report -q -f folded "$2" | RE=$1 awk '$0 ~ ENVIRON["RE"] { sum += $NF } END { print sum + 0 }'
}

# At 20 Hz, no process of 4 ms is ever sampled.
test_short_processes_have_their_time_by_command() {
	cp "$FIXTURE/workload" brief
	pcapture -q -F 20 -- sh -c "for i in \$(seq 100); do ./brief burn 4; done; $FIXTURE/workload burn 400" |
		pbuildid -q >named
	expect_between 400e6 "$(grep 'comm=brief.*reason=short' named | field unsampled duration)" 2e9
	expect_between 8 "$(weight '^brief;.unsampled' named)" 40
	expect_between 6 "$(weight '^workload;' named)" 20
	presult report named >table
	expect_grep '\[unsampled\] +brief$' table
	expect_grep 'not sampled; mostly in processes or threads shorter than one period' table
}

test_one_long_process_has_no_such_row() {
	pcapture -q --text -o raw -- "$FIXTURE/workload" burn 100
	refute_grep 'reason=(short|setuid|detached)' raw
}

# To the kernel, a program that its user may not read is like a setuid one.
test_a_hidden_child_has_its_time() {
	need_ordinary_user
	install -m 111 "$FIXTURE/workload" hidden
	as_nobody pcapture -q --text -o raw -- sh -c 'workload burn 50; ./hidden burn 300 naps 3; :'
	expect_between 280e6 "$(grep 'comm=hidden.*reason=setuid' raw | field unsampled duration)" 600e6
	expect_grep 'not sampled; mostly in a setuid or unreadable program' <(presult report raw)
}

test_the_kernel_has_its_time_where_it_is_forbidden() {
	need_paranoid_2
	as_nobody pcapture -q --text -o raw -- dd if=/dev/zero of=/dev/null bs=1M count=4000 status=none
	expect_grep $'^unsampled\t.*comm=dd\treason=kernel' raw
}

test_a_detached_child_is_followed_while_it_works() {
	pcapture -q -- sh -c "$FIXTURE/workload burn 100 & exit 0" | pbuildid -q >named
	expect_between 70 "$(weight ';hot' named)" 1000
	refute_grep reason=detached named
}

test_a_child_that_idles_on_is_named() {
	expect_status 0 pcapture --text -o raw -- sh -c 'sleep 600 & echo $! >pid'
	kill "$(<pid)"
	expect_grep "sleep is still running.*pcapture -p $(<pid)" err
	expect_grep 'outlived the capture' <(presult report raw 2>&1)
}

test_children_that_were_there_before() {
	sh -c "$FIXTURE/workload announce ready await go burn 100; :" &
	local pid=$!
	wait_for test -e ready
	pcapture -p $pid -o all &
	pcapture -p $pid --no-children -o alone &
	wait_for test -s all -a -s alone
	touch go
	wait
	expect_between 70 "$(pbuildid all | grep -c '^sample.*;hot')" 1000
	expect_eq "$(pbuildid alone | grep -c '^sample.*;hot')" 0
}

# Each child lives until the capture has written its line.
test_children_are_told_apart_by_their_command_lines() {
	pcapture -q --text -o raw -- sh -c "$FIXTURE/workload await go burn 30 --token=hunter2 &
		$FIXTURE/workload await go burn 60; wait" &
	wait_for grep -qs '^comm.*cmd=/.*burn 30' raw
	wait_for grep -qs '^comm.*cmd=/.*burn 60' raw
	touch go
	wait $!
	pbuildid -q raw | presult report --by cmd >table
	expect_grep 'workload await go burn 30 --token=REDACTED$' table
	expect_grep 'workload await go burn 60$' table
}

run_tests
