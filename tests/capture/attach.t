#!/usr/bin/env bash
# Watching what is already running: processes, CPUs and cgroups.
# shellcheck source=tests/capture/common.sh
. "$(dirname "$0")/common.sh"

WARM_CACHE=1

test_process_until_it_ends() {
	"$FIXTURE/workload" announce ready await go burn 200 &
	wait_for test -e ready
	pcapture -p $! --text -o raw -- sh -c "touch go; while kill -0 $! 2>/dev/null; do sleep 0.05; done" &
	wait
	expect_eq "$(field run name raw) $(field run scope raw)" 'workload pid'
	expect_between 85 "$(share hot raw)" 100
	expect_between 1 "$(pbuildid raw | grep -c 'comm=workload.*;main;hot')" 1000
	expect_time_order raw
}

test_capture_ends_with_its_process() {
	"$FIXTURE/workload" announce ready await go &
	wait_for test -e ready
	pcapture -p $! --text -o raw &
	wait_for test -s raw
	touch go
	wait $!
	expect_eq "$(field end status raw)$(field end stopped raw)" 0
}

test_process_for_a_time_and_left_running() {
	"$FIXTURE/workload" announce ready burn 60000 &
	wait_for test -e ready
	pcapture -p $! -d 0.3 --count -e task-clock -o raw
	expect_eq "$(field end stopped raw)" duration
	expect_between 1e6 "$(count_of task-clock raw)" 30e9
	kill -0 $!
}

test_no_such_process() {
	expect_status 125 pcapture -p 2147483647
	expect_grep 'there is no process 2147483647' err
}

# Each thread must be heard once: not missed, and not both attached to and inheriting.
test_threads_born_while_attaching() {
	"$FIXTURE/workload" announce ready births 400 &
	local pid=$!
	wait_for test -e ready
	pcapture -p $pid -g fp --text -o raw &
	wait_for test -s raw -a -e born
	touch go
	wait
	expect_eq "$(field exit tid raw | wc -l) $(field exit tid raw | sort -u | wc -l)" '401 401'
	field sample tid raw | sort | uniq -c | awk '{ print $1 }' | sort -n >each
	expect_between 2 "$(sed -n 300p each)" 4
}

expect_own_process_named() {
	pbuildid "$1" 2>/dev/null | grep -P "^sample\t.*\tpid=$2\t" >own
	expect_grep 'comm=workload.*main;hot' own
}

test_all_cpus() {
	need_root
	"$FIXTURE/workload" announce ready burn 60000 &
	wait_for test -e ready
	pcapture -a --text -o raw -- "$FIXTURE/workload" split 100
	expect_eq "$(field run scope raw) $(field event callgraph raw)" 'cpus fp'
	expect_own_process_named raw $!
	expect_between 20 "$(pbuildid raw 2>/dev/null | grep -c sym=seventy)" 1e6
	expect_time_order raw
}

test_one_cpu() {
	need_root
	need taskset
	local cpu
	cpu=$(awk -F '[-,\t]' '/^Cpus_allowed_list/ { print $NF }' /proc/self/status)
	taskset -c "$cpu" "$FIXTURE/workload" announce ready burn 60000 &
	wait_for test -e ready
	pcapture -C "$cpu" --text -o raw -- taskset -c "$cpu" "$FIXTURE/workload" split 100
	expect_eq "$(field sample cpu raw | sort -u)" "$cpu"
	expect_own_process_named raw $!
	expect_status 125 pcapture -C 16000 -d 0.1
	expect_grep 'CPU 16000 is not online' err
}

test_cgroup() {
	need_root
	local mount name=perfpipe-test-$$
	mount=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/self/mounts)
	! grep -q ' cgroup .*perf_event' /proc/self/mounts || skip 'perf_event is on cgroup v1'
	mkdir "${mount:-/nonexistent}/$name" || skip 'cannot make a cgroup'
	pcapture -G "$name" --text -o raw -- sh -c "$FIXTURE/workload split 100 &
		sh -c 'echo \$\$ >$mount/$name/cgroup.procs; exec $FIXTURE/workload burn 200'; wait" || true
	rmdir "$mount/$name"
	expect_eq "$(field run scope raw) $(field end status raw)" 'cgroup 0'
	expect_between 80 "$(share hot raw)" 100
	expect_eq "$(share seventy raw)" 0
	expect_status 125 pcapture -G "$name" -d 0.1
	expect_grep 'there is no cgroup' err
}

run_tests
