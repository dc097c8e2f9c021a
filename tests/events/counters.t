#!/usr/bin/env bash
# Hardware counters, and the ways in which PMUs and kernels refuse them.
. tests/events/stand-in.sh

test_an_old_kernel_costs_neither_precision_nor_the_group() {
	on plain QUIRKS='linux5 precise2' pcapture -e cycles:P --text -o raw -- true
	expect_eq "$(grep -o 'precise=.' opened | sort -u)" precise=2
	on plain QUIRKS=linux5 pcapture --count -e '{cycles,instructions}:W' -o raw2 -- true
	expect_grep 'config=0x1 .*member=1' opened
}

test_only_a_weak_group_is_split() {
	expect_status 125 on plain COUNTERS=1 pcapture --count -e '{cycles,instructions}' -- true
	expect_grep 'instructions: .*its group' err
	expect_status 0 on plain COUNTERS=1 pcapture --count -e '{cycles,instructions}:W' -- true
	expect_between 1 "$(counted instructions:W value out)" 1e12
}

test_a_pmu_that_cannot_count_guests() {
	on plain QUIRKS=no-guests pcapture -e cycles:P -- "$FIXTURE/migrate" 20 >raw
	expect_grep '^sample.*event=cycles' raw
	expect_grep precise=3 opened
}

test_an_event_that_the_cpu_lacks_is_left_out() {
	for how in --count -F999; do
		expect_status 0 on plain QUIRKS=no-caches pcapture $how -e '{cycles,LLC-loads},branches' -- true
		expect_grep 'LLC-loads: this machine cannot' err
		expect_eq "$(counted LLC-loads reason out)" 'not supported'
		expect_between 1 "$(counted branches value out)" 1e12
	done
	expect_status 125 on plain QUIRKS=no-caches pcapture -e LLC-loads -- touch ran
	expect_eq "$(wc -l <err)" 1
	[[ ! -e ran ]]
}

test_a_pinned_event_without_a_counter_has_no_value() {
	expect_status 0 on plain TAKEN=6 pcapture --count -e cycles:D -- true
	expect_eq "$(counted cycles:D value out)$(counted cycles:D reason out)" \
		'pinned, but no counter was free'
	expect_grep 'do not pin it' err
}

test_a_group_that_is_kept_out_gets_a_remedy() {
	expect_status 0 on plain COUNTERS=2 TAKEN=1 pcapture --count -e '{cycles,branches,faults}' -- true
	expect_eq "$(counted faults reason out)" 'never scheduled'
	expect_eq "$(grep -c 'split the group.*NMI watchdog' err)" 1
}

test_a_software_event_shares_the_fate_of_its_group() {
	on plain SHARE=2 pcapture --count -e '{cycles,faults},minor-faults' -- true >raw
	expect_between 1.9 "$(($(counted faults enabled raw) / $(counted faults running raw)))" 2
	expect_eq "$(counted minor-faults enabled raw)" "$(counted minor-faults running raw)"
}

test_a_software_event_is_counted_on_all_core_types() {
	need_two_cpus
	on hybrid pcapture --count -e '{cycles,faults}' -- "$FIXTURE/migrate" 1 1 >raw
	expect_between 1000 "$(counted faults value raw)" 1e5
}

test_a_core_type_that_is_offline() {
	on offline pcapture -- "$FIXTURE/migrate" 20 >raw
	expect_eq "$(field event name raw) $(field event pmu raw)" 'cycles cpu_core'
	expect_status 0 on offline pcapture --count -e cpu_atom/cycles/,cycles -- true
	expect_grep 'cpu_atom are all offline' err
	expect_between 1 "$(counted cycles value out)" 1e12
}

test_big_and_little_cores_before_linux_6_6() {
	on big-little QUIRKS=no-extended-type pcapture --count -e instructions -o raw -- true
	expect_eq "$(cut -d ' ' -f 1,2 opened | sort | xargs)" 'type=8 config=0x8 type=9 config=0x8'
}

test_trace_buffers_share_what_may_be_locked() {
	local cpus
	need_x86
	need setpriv
	cpus=$(getconf _NPROCESSORS_ONLN)
	ulimit -l 8192 || skip 'cannot set the limit on locked memory'
	on traced LOCKABLE=$((8192 + 516 * cpus)) setpriv --bounding-set -ipc_lock \
		pcapture --pt -e cpu-clock --text -o raw -- true
	expect_eq "$(grep -c ^trace opened) $(grep ^trace opened | sort -u | wc -l)" "$cpus 1"
}

run_tests
