#!/usr/bin/env bash
# What each packet, erratum and fault does to the walk.
. tests/harness/test.sh
. tests/pt/maze.sh

SKYLAKE=cpuid=GenuineIntel-6-5E-3
BROADWELL=cpuid=GenuineIntel-6-4F-1
GOLDMONT=cpuid=GenuineIntel-6-5C-9

# The same, and libipt's instruction decoder finds those instructions too.
expect_agreed_path() {
	expect_path "$1"
	grep -v pid=-1 stream | "$BUILD/tests/pt/reference-tool" >reference
	pdecode -q --insns --type insn --fields ip stream | diff - reference
}

test_branches_of_each_kind() {
	trace psb mode:64 fup:main psbend tnt:tntn tip:leaf tnt:n tip:main5 pgd
	expect_agreed_path \
		'main main1 leaf leaf1 leaf leaf1 leaf2 main2 main3 main4 leaf leaf1 leaf2 main5'
	expect_eq "$(show ip,target,kind --branches)" "$(spaced main1:leaf:call leaf1:leaf:conditional \
		leaf2:main2:return main4:leaf:indirect-call leaf2:main5:return main5:syscall)"
}

test_interrupt_stops_inside_a_block() {
	trace psb mode:64 fup:main psbend fup:main1 pgd pge:main1 fup:leaf1 tip:handler tip:leaf1 \
		fup:leaf1 pgd
	expect_agreed_path 'main main1 leaf handler iret1'
}

test_deferred_tip() {
	trace psb mode:64 fup:main2 psbend tnt:tnt tip:leaf pgd
	expect_agreed_path 'main2 main4 leaf leaf1 leaf2 main5'
}

test_psb_in_mid_flow_and_garbage_before_the_first() {
	trace tnt:t tip:leaf byte:2 byte:0x82 psb mode:64 fup:main psbend pad pad \
		psb mode:64 fup:leaf1 psbend tnt:n tip:main2 fup:main2 pgd
	expect_agreed_path 'main main1 leaf leaf1 leaf2'
}

test_transactions_ptwrite_and_power_events() {
	trace psb mode:64 fup:transaction psbend xbegin fup:transaction ptw:1 fup:tx1 tnt:t \
		xend fup:tx3 mwait pwre exstop:1 fup:tx4 pwrx pgd \
		pip:0x1000 pge:transaction xbegin fup:transaction ptw:0 xabort fup:tx2 tip:fallback pgd
	expect_agreed_path 'transaction tx1 tx2 tx3 tx4 transaction tx1 fallback'
	expect_eq "$(show ip,kind --branches)" 'tx2:conditional tx4:syscall tx2:abort fallback:syscall'
}

test_mode_decides_the_instructions() {
	trace psb mode:64 fup:modal psbend pgd mode:32 pge:modal pgd
	expect_agreed_path 'modal modal2 modal modal1 modal2'
	expect_eq "$(show asm --asm | grep -o 'inc *%eax' | wc -l)" 1
}

test_address_filter_leaves_at_a_direct_call() {
	trace psb mode:64 fup:main psbend pgd:leaf pge:main2 pgd:main3
	expect_agreed_path 'main main1 main2'
	expect_eq "$(show record,target,depth)" 'call:leaf:0 return:main2:0'
}

test_overflow_resumes_at_its_fup_or_pge() {
	trace psb mode:64 fup:main psbend tnt:t ovf mtc:1 fup:main5 pgd ovf pge:main5 pgd
	expect_agreed_path 'main main1 leaf leaf1 [overflow@leaf] main5 [overflow] main5'
}

test_overflow_forgets_the_last_address() {
	trace psb mode:64 fup:kleaf psbend ovf fup:main5 pgd
	expect_path '[overflow@kleaf] main5'
}

test_erratum_bdm70_psb_claims_that_tracing_is_on() {
	INFO=$BROADWELL trace psb mode:64 fup:junk1 psbend whole pge:main5 pgd
	expect_agreed_path main5
}

test_erratum_bdm64_wrong_branch_before_an_abort() {
	local packets=(psb mode:64 xbegin fup:main2 psbend tnt:t xabort fup:main3 tip:fallback pgd)
	INFO=$BROADWELL trace "${packets[@]}"
	expect_path 'main2 fallback'
	INFO=$SKYLAKE trace "${packets[@]}"
	expect_path 'main2 [mismatch@main4] fallback'
}

test_erratum_skd007_overflow_inside_a_cyc() {
	INFO=$SKYLAKE trace psb mode:64 fup:main psbend cyc:0x3e cyc:0x1e pad whole fup:main5 pgd
	expect_agreed_path '[overflow@main] main5'
}

test_erratum_skd010_no_fup_after_overflow() {
	local packets=(psb mode:64 psbend ovf tip:main5 pgd)
	INFO=$SKYLAKE trace "${packets[@]}"
	expect_agreed_path '[overflow] main5'
	INFO=$BROADWELL trace "${packets[@]}"
	expect_path '[overflow]'
	INFO=$SKYLAKE trace psb mode:64 psbend ovf tnt:t tip:main5 pgd # libipt gives up here
	expect_path '[overflow] main5'
}

test_erratum_skd022_fup_at_vm_entry() {
	local packets=(psb mode:64 fup:enter1 psbend fup:enter1 pgd)
	INFO=$SKYLAKE trace "${packets[@]}"
	expect_agreed_path enter1
	INFO=$GOLDMONT trace "${packets[@]}"
	expect_path ''
}

test_errata_apl11_apl12_strays_after_overflow() {
	INFO=$GOLDMONT trace psb mode:64 psbend ovf pgd:main mode:64 whole pge:main5 pgd \
		ovf fup:main mode:64 whole pge:main5 pgd
	expect_agreed_path '[overflow] main5 [overflow] main5'
}

test_time_from_tsc_mtc_and_cyc() {
	# The TMA is 2 crystal ticks and 7 more into period 0xff; periods are 8 ticks of 50.
	INFO='mtcfreq=3  tscnum=100  tscden=2  nomfreq=20' trace \
		psb tsc:10000 tma:$((7 << 16 | 0x7fa)) cbr:40 mode:64 fup:leaf psbend \
		tnt:t mtc:0 tnt:t cyc:100 tnt:t mtc:2 tnt:t tsc:20000 tnt:t
	expect_eq "$(show time --branches)" '10000 10293 10343 11093 20000'
}

test_time_wraps_in_64_bits() {
	{
		echo 'auxinfo  format=intel_pt  scope=thread  timemult=1076264588  timeshift=31' \
			' timezero=18433473881008870804'
		map 7
		aux 'pid=7  tid=7' psb tsc:40450075477657246 fup:main5 psbend pgd
	} | records >stream
	expect_eq "$(show time --insns)" 7002363907177316
}

test_bad_packet_resumes_at_the_next_psb() {
	trace psb mode:64 fup:main psbend tnt:t byte:2 byte:0xff tip:main pgd pge:main \
		psb fup:main5 psbend pgd
	expect_path 'main main1 leaf leaf1 [bad-packet@leaf] main5'
	expect_eq "$(pdecode -q stream | field gap offset)" 0x1a
}

test_missing_code_resumes_where_the_trace_says_so() {
	trace psb mode:64 fup:main4 psbend tip:0x9000 tnt:tt tip:0x9100 tip:main5 pgd \
		pge:main6 tnt:n fup:main7 pgd
	expect_path 'main4 [unmapped@0x9000] main6'
	expect_path 'main4 [unmapped@0x9000] main5 main6' --salvage
	expect_status 0 pdecode stream
	expect_grep 'has gaps \(1 unmapped\)' err
}

test_missing_file_is_named_and_can_be_found() {
	trace psb mode:64 fup:main5 psbend pgd
	sed -i "s|$FIXTURE/maze|/absent/maze|" stream
	expect_path '[no-code@main5]'
	expect_status 0 pdecode stream
	expect_grep '/absent/maze: .*--sysroot' err
	mkdir -p root/absent
	cp "$FIXTURE/maze" root/absent
	expect_path main5 --sysroot root
}

test_file_of_another_build_is_not_used() {
	trace psb mode:64 fup:main5 psbend pgd
	sed -i '/pid=7.*path=/s/$/\tbuildid=0123456789abcdef/' stream
	expect_path '[no-code@main5]'
}

test_code_that_contradicts_the_trace() {
	trace psb mode:64 fup:leaf psbend tip:main pgd pge:junk pgd pge:leaf2 tnt:t pgd pge:main5 pgd
	expect_path "$(spaced 'leaf [mismatch@leaf1] junk [bad-instruction@junk1]' \
		'[unseen-call@leaf2] main5')"
}

test_endless_loops_end() {
	trace psb mode:64 fup:trap psbend tnt:t pgd pge:main5 pgd pge:oddities pgd \
		pge:main5 pgd pge:recurse tip:main pgd pge:here fup:there pgd
	show ip --insns >path
	expect_grep '^trap \[endless@trap\] main5 oddities [a-z ]*\[endless@t?here\] main5' path
	expect_grep ' recurse \[endless@recurse\] here$' path
}

# chunks FIELDS...: two aux records, with a loss between them if the fields say so.
chunks() {
	{
		echo 'auxinfo  format=intel_pt  scope=thread  timemult=1'
		map 7
		aux "pid=7  tid=7  $1" psb tsc:5 fup:leaf psbend tnt:t pad pad
		aux "pid=7  tid=7  $2" tnt:t psb tsc:9 fup:leaf psbend tnt:n
		[[ -z ${3-} ]] || echo "aux  tid=7  $3"
	} | records >stream
}

test_losses_between_chunks() {
	local whole='leaf leaf1 leaf leaf1 leaf leaf1' broken='leaf leaf1 [lost@leaf] leaf leaf1'
	chunks offset=0 offset=34
	expect_path "$whole"
	chunks offset=0 offset=32 # after padding
	expect_path "$whole"
	chunks offset=0 offset=99
	expect_path "$broken"
	chunks 'offset=0  flags=1' offset=34
	expect_path "$broken"
	chunks offset=0 offset=34 'offset=34  flags=1'
	expect_path "$broken"
}

test_overlapping_snapshots_count_once() {
	local first=(psb tsc:5 fup:main5 psbend pgd) second=(psb tsc:9 fup:tx4 psbend pgd)
	{
		echo 'auxinfo  format=intel_pt  scope=thread  timemult=1  snapshot=1'
		map 7
		aux 'pid=7  tid=7  offset=0' "${first[@]}" "${second[@]}"
		aux 'pid=7  tid=7  offset=0' "${second[@]}" psb tsc:20 fup:fallback psbend pgd
	} | records >stream
	expect_path 'main5 tx4 [lost] fallback'
}

test_trace_without_a_psb_is_mentioned() {
	trace pge:main tnt:t
	expect_status 0 pdecode stream
	expect_grep 'thread 7 has no PSB' err
}

run_tests
