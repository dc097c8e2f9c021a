#!/usr/bin/env bash
# pdecode as a filter: what it passes on, cuts, runs and mistakes.
. tests/harness/test.sh
. tests/pt/maze.sh

plain_stream() {
	records <<-'EOF'
		pstream  version=1
		run  name=a
		map  time=1000  pid=7  start=0x1000  end=0x2000  path=/a\tb
		switch  dir=sideways
		x.note  time=5  list=a\x3bb;c
		sample  time=2000  pid=7  tid=7  ip=0x1004  x.mine=1
		sample  time=3000  pid=7  tid=8  ip=0x1008
		end  status=0
	EOF
}

test_stream_without_a_trace_is_unchanged() {
	local mode
	plain_stream >in
	for mode in --calls --insns --samples=3 --summary; do
		pdecode -b $mode in | pdecode | cmp - in
	done
	sed -e '/^switch/d' -e '/^run/a auxinfo\tformat=intel_pt' in >held
	pdecode --samples 3 held | cmp - held
}

test_narrowing_keeps_definitions() {
	plain_stream >in
	expect_eq "$(pdecode --tid 8 --type map,sample --fields time in | xargs)" '1000 3000'
	expect_eq "$(pdecode --time ..1.5us --type map,sample --fields time in | xargs)" '1000 2000'
}

test_foreign_trace_passes_on() {
	records >in <<-EOF
		pstream  version=1
		auxinfo  format=cs_etm
		aux  cpu=0  data=AAAA
	EOF
	expect_status 0 pdecode in
	cmp in out
	expect_grep "cannot decode a trace in the format 'cs_etm'" err
}

test_runs_are_decoded_apart_and_a_cut_one_too() {
	trace psb mode:64 fup:main5 psbend pgd
	{ echo run && cat stream && echo end && echo run && sed s/maze/absent/ stream; } >in
	expect_status 2 pdecode --insns in
	expect_grep 'cut short' err
	expect_eq "$(cut -f 1 out | xargs)" \
		'pstream run auxinfo map map insn end run auxinfo map map gap'
}

test_fault_in_the_input_loses_nothing_before_it() {
	trace psb mode:64 fup:main5 psbend pgd
	printf 'aux\ttid=7\tdata=?\n' >>stream
	expect_status 2 pdecode --insns stream
	expect_grep 'line 5: data is not base64' err
	expect_grep ^insn out
}

test_samples_do_not_take_the_name_of_another_event() {
	trace psb mode:64 fup:main5 psbend pgd
	expect_eq "$(pdecode --samples 1 stream | field event name)" instructions
	printf 'event\tname=instructions\n' | cat - stream | pdecode --samples 1 >out
	expect_eq "$(field sample event out)" instructions-traced
}

test_faulty_records_are_refused() {
	expect_status 2 pdecode <<<$'aux\tcpu=0\tdata=AAAA'
	expect_grep 'line 1: .*before its auxinfo' err
	expect_status 2 pdecode <<<$'auxinfo\tformat=intel_pt\naux\tdata=AAAA'
	expect_grep 'line 2: .*needs a cpu or a tid' err
	expect_status 2 pdecode <<<$'auxinfo\tformat=intel_pt\ttimeshift=64'
	expect_grep 'timeshift is 64, and can be at most 63' err
}

test_time_needs_timestamps() {
	trace psb mode:64 fup:main5 psbend pgd
	expect_status 2 pdecode --time 1s.. stream
	expect_grep 'no timestamps' err
}

test_mistakes_in_the_command_line() {
	local options
	for options in '--calls --insns' '--asm --summary' '--samples 0' '-j 0' '--fields ip --json' \
		'--annotate f --insns' '--event x' '--time 2..1' '--sysroot absent'; do
		# shellcheck disable=SC2086
		expect_status 2 pdecode $options
	done
}

test_scratch_file_that_cannot_be_made() {
	{
		printf 'auxinfo\tformat=intel_pt\n'
		for _ in 1 2; do printf 'aux\tcpu=0\tdata=%s\n' "$(head -c 60000 /dev/zero | base64 -w0)"; done
	} >in
	TMPDIR=$PWD/absent expect_status 2 pdecode in
	expect_grep absent err
}

test_narrowing_reaches_waits_and_packed_switches() {
	# Threads 7 and 8 each get a CPU, at the times 1001 and 1002.
	records >in <<-EOF
		switches  time=1000  data=$(printf '\x04\x04\x08\x01\x0c\x04\x09\x01' | base64)
		wakeup  time=2000  woken=7
		wakeup  time=3000  tid=7  woken=8
		schedstat  time=4000  tid=7
		unsampled  event=cpu-clock  period=5
	EOF
	expect_eq "$(pdecode --tid 8 --fields record,time in | xargs)" 'switch 1002 wakeup 3000'
	expect_eq "$(pdecode --time 1002..2500 --fields record,time in | xargs)" 'switch 1002 wakeup 2000'
	expect_eq "$(pdecode --type switches,unsampled in | wc -l)" 3
}

run_tests
