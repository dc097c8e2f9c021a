#!/usr/bin/env bash
# What pcapture records of BPF programs, on the running kernel.
# shellcheck source=tests/bpf/lib.sh
. "$(dirname "$0")/lib.sh"

# A program that is loaded while pcapture lists the old ones is both listed and announced.
once_each() { awk '!/^bpfprog/ || !match($0, /\tid=[0-9]+/) || !seen[substr($0, RSTART, RLENGTH)]++'; }

# The announcements of the programs in the file `ids`.
own_loads() {
	grep -P '^bpfprog\t.*op=load\t' stream | grep -Ff <(sed 's/.*/\tid=&\t/' ids) | once_each
}

is_stopped() { ! grep -hv ') T ' /proc/"$1"/task/*/stat; }

freeze_capture() {
	kill -STOP "$capture"
	wait_for is_stopped "$capture"
}

# Each has its name. Whether it is read in time is up to a machine that may stand still for longer.
test_200_programs_of_20_ms_from_other_processes() {
	local i loaders=()
	start_capture
	for i in 1 2 3 4; do
		"$LOAD" repeat 50 load "$FIXTURE/two.o" sleep 20 unload >"ids.$i" &
		loaders+=($!)
	done
	wait "${loaders[@]}"
	stop_capture
	cat ids.? >ids
	own_loads >loads
	expect_eq "$(field bpfprog name loads | uniq -c | xargs)" '200 entry'
	grep -v 'reason=unloaded before' loads >whole
	expect_between 100 "$(wc -l <whole)" 200
	expect_eq "$(grep -cP 'funcs=entry;.*\tcode=.*\tlineinfo=' whole)" "$(wc -l <whole)"
	field btf id stream | sort >written
	expect_eq "$(field bpfprog btf loads | sort -u | comm -23 - written)" ''
}

test_each_btf_is_written_once_and_before_its_use() {
	cat "$HERE/programs/single.bpf.c" >pair.bpf.c
	echo '__attribute__((section("socket"))) int other(void *p) { return 1; }' >>pair.bpf.c
	compile pair.bpf.c pair.o -DNAME=first
	keep_loaded pair.o
	mv id kept
	capture_load pair.o
	cat kept id >ids
	own_loads | field bpfprog btf >btfs
	expect_eq "$(wc -l <btfs)" 2
	while read -r btf; do
		expect_eq "$(grep -P "^btf\tid=$btf\t|\tbtf=$btf\t" stream | once_each | cut -f1 | xargs)" \
			'btf bpfprog bpfprog'
	done <btfs
}

test_synthesized_symbols_are_the_kernels() {
	local addr
	keep_loaded "$FIXTURE/two.o"
	pcapture --text -o stream -- true
	expect_eq "$(about "$(<id)" funcs | tr ';' '\n' | sort | xargs)" 'cold entry hot'
	grep -F '[bpf]' /proc/kallsyms >symbols || skip 'kallsyms hides BPF programs'
	for addr in $(about "$(<id)" addrs | tr ';' ' '); do
		expect_grep "^${addr#0x} t $(grep -P "^ksym\top=load\taddr=$addr\t" stream | field ksym name)	" \
			symbols
	done
}

test_vanished_program_keeps_its_name_and_is_counted() {
	start_capture
	freeze_capture
	"$LOAD" load "$FIXTURE/two.o" unload >id
	kill -CONT "$capture"
	stop_capture
	expect_eq "$(about "$(<id)" name): $(about "$(<id)" reason)" \
		'entry: unloaded before it could be read'
	expect_grep '^ksym	.*name=bpf_prog_[0-9a-f]{16}_hot' stream
	expect_grep '[0-9]+ BPF programs? vanished' remarks
}

test_program_is_found_after_announcements_were_lost() {
	start_capture
	freeze_capture
	taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" sh -c \
		"'$LOAD' repeat 150 load '$FIXTURE/two.o' unload >/dev/null
		exec '$LOAD' load '$FIXTURE/first.o' wait never" >id &
	wait_for test -s id
	kill -CONT "$capture"
	stop_capture
	expect_eq "$(about "$(<id)" funcs)" first
	expect_grep 'faster than they could be read' remarks
	refute_grep '^lost' stream
}

test_no_bpf() {
	keep_loaded "$FIXTURE/first.o"
	pcapture --no-bpf --text -o stream -- "$LOAD" load "$FIXTURE/two.o" run 50 >/dev/null
	expect_grep '^sample' stream
	refute_grep '^(ksym|bpfprog|btf)' stream
}

test_ordinary_user() {
	need_ordinary_user
	keep_loaded "$FIXTURE/first.o"
	expect_status 0 as_nobody pcapture --text -o stream -- true
	expect_grep '^end	status=0' stream
	refute_grep 'code=' stream
	refute_grep BPF err
}

test_names_without_the_right_to_read_programs() {
	keep_loaded "$FIXTURE/first.o"
	grep -q '_first	\[bpf\]' /proc/kallsyms || skip 'kallsyms hides BPF programs'
	start_capture setpriv --bounding-set=-sys_admin --inh-caps=-sys_admin
	wait_for grep -qs '^ksym	.*name=bpf_prog_.*_first' stream
	"$LOAD" load "$FIXTURE/two.o" sleep 20 >id
	stop_capture
	expect_eq "$(about "$(<id)" name) $(about "$(<id)" code)" 'entry '
	expect_grep 'CAP_SYS_ADMIN' remarks
}

test_trampolines() {
	"$LOAD" load "$FIXTURE/fentry.o" attach || skip 'the kernel refuses fentry programs'
	pcapture --text -o later -- "$LOAD" load "$FIXTURE/fentry.o" attach unload >/dev/null
	expect_grep '^ksym	time=.*name=bpf_trampoline_' later

	keep_loaded "$FIXTURE/fentry.o" attach
	wait_for grep -q 'bpf_trampoline_.*\[bpf\]' /proc/kallsyms
	start_capture
	wait_for grep -q '^ksym	op=load.*name=bpf_trampoline_' stream
	stop_capture
}

run_tests
