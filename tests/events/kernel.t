#!/usr/bin/env bash
# Events against the real kernel.
. tests/harness/test.sh
. tests/events/mock.sh

need_tracepoints() {
	need_root
	need_perf_events
	need unshare mount
	unshare -m mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null || skip 'no tracefs'
}

test_a_tracepoint_counts() {
	need_tracepoints
	grep -c tracefs /proc/mounts >before || true
	pevents sched:sched_switch | pcapture -e - --count -- sleep 0.1 >out
	expect_between 1 "$(count_of sched:sched_switch out)" 1000
	expect_eq "$(grep -c tracefs /proc/mounts)" "$(<before)"

	pevents '{sched:sched_process_f*,page-faults}' |
		pcapture -e - --count -- sh -c '/bin/true; /bin/true; /bin/true; exit' >out
	expect_eq "$(count_of sched:sched_process_fork out)" 3
	expect_between 10 "$(count_of page-faults out)" 100000
}

test_tracepoint_ids_are_those_of_a_mount() {
	need_tracepoints
	unshare -m sh -c 'mount -t tracefs nodev /sys/kernel/tracing &&
		cd /sys/kernel/tracing/events && grep . s[ci]*/*/id' |
		while IFS=/: read -r system name _ id; do
			printf '%s:%s:k 0x%x\n' "$system" "$name" "$id"
		done | sort >want
	pevents 's[ci]*:*:k' | show name config | sort | diff want -
	pevents '*:*' >/dev/null
}

test_tracepoints_are_listed_described_and_suggested() {
	need_tracepoints
	expect_eq "$(pevents --list sched_switch)" $'sched:sched_switch\ttracepoint\t'
	pevents --describe sched:sched_switch >out
	expect_grep 'next_pid: pid_t' out
	expect_status 1 pevents sched:sched_swich
	expect_grep 'nearest: sched:sched_switch' err
	expect_status 1 pevents sched_switch
	expect_grep 'nearest: sched:sched_switch' err
	expect_status 1 pevents 'sched:nothing*'
	expect_status 1 pevents ..:..
}

test_without_privilege_the_remedy_is_named() {
	need_root
	as_nobody test ! -r /sys/kernel/tracing/events || skip 'anybody may read tracefs'
	expect_status 2 as_nobody pevents sched:sched_switch
	expect_grep 'run as root' err
	expect_status 0 as_nobody pevents --list cpu-clock
	expect_grep 'tracepoints are left out' err
}

test_a_breakpoint_counts() {
	need cc nm
	need_perf_events
	echo 'volatile int n; int main(void) { for (int i = 0; i < 123; i++) n = i; }' |
		cc -no-pie -x c -o program -
	local event
	event=mem:0x$(address_of program n)/4:w:u
	pevents "$event" 2>err >events
	[[ ! -s err ]] || skip "$(<err)"
	pcapture -e - --count -- ./program <events >out
	expect_eq "$(count_of "$event" out)" 123
}

test_what_cannot_be_counted_says_so() {
	need_perf_events
	local pmu
	for pmu in /sys/bus/event_source/devices/{cpu,armv}*; do
		[[ ! -e $pmu ]] || skip 'this machine has counters'
	done
	expect_status 0 pevents instructions
	expect_grep 'instructions: this machine cannot count it' err
	pcapture -e - --count -- true <out >counts 2>err || true
	expect_grep instructions err
	expect_eq "$(count_of instructions counts)" ''
	expect_status 0 pevents --quiet instructions
	[[ ! -s err ]]
}

test_a_code_for_another_cpu_is_refused() {
	pevents --cpuid $TOY --tables "$HERE/linux" lines.evicted >events
	expect_status 125 pcapture -e - --count -- true <events
	expect_grep "the code is for $TOY" err
}

test_records_typed_by_hand() {
	need_perf_events
	printf 'event\tname=faults:u\nevent\tname=mine\tpmu=software\tconfig=0x2\tmodifiers=u\n' |
		pcapture -e - --count -- true >out
	expect_between 10 "$(count_of mine out)" 100000
	expect_eq "$(count_of mine out)" "$(count_of faults:u out)"
}

test_a_software_event_by_its_pmu() {
	[[ -d /sys/bus/event_source/devices/software ]] || skip 'no sysfs'
	pevents software/task-clock/u software/config=2/ |
		expect_events type config unit 3<<<$'1 0x1 ns\n1 0x2 -'
}

test_the_cpuid_is_that_of_proc() {
	need_x86
	expect_status 1 pevents nothing.at.all
	expect_grep "on $(awk -F '\t*: ' '{ v[$1] = $2 } !NF { exit } END { printf "%s-%d-%X-%X",
		v["vendor_id"], v["cpu family"], v["model"], v["stepping"] }' /proc/cpuinfo);" err
}

run_tests
