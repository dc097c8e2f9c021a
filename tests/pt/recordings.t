#!/usr/bin/env bash
# Recordings that others made. LLDB_TRACES is LLVM's lldb/test/API/commands/trace,
# which has traces from real hardware together with their programs.
. tests/harness/test.sh

# bundle PATH: imports it to the file `stream`.
bundle() {
	[[ -e ${LLDB_TRACES-}/$1 ]] || skip "LLDB_TRACES does not name LLDB's traces"
	pcapture -i "$LLDB_TRACES/$1" >stream
}

counts() { pdecode -q --summary --type count --fields tid,value "$@" | xargs; }

last_instruction() {
	pdecode -q --insns --tid "$1" stream | pbuildid -q --lines |
		pdecode --type insn --fields cpu,ip,sym,src | tail -n 1 | sed 's|[^\t]*/||' | xargs
}

expect_reference() {
	"$BUILD/tests/pt/reference-tool" stream >reference
	pdecode -q --insns --type insn,gap --fields record,ip stream |
		awk '{ print $1 == "gap" ? $1 : $2 }' | diff - reference
}

test_lldb_per_cpu() {
	local json
	for json in trace trace_missing_threads trace_with_string_numbers; do
		bundle intelpt-multi-core-trace/$json.json
		expect_eq "$(counts stream)" '3497234 0 3497496 19521 3497497 61825'
		expect_eq "$(pctxsw stream | counts)" '3497234 0 3497496 19521 3497497 61825'
		expect_eq "$(last_instruction 3497496)" '51 0x400ba7 foo multi_thread.cpp:12'
		expect_eq "$(last_instruction 3497497)" '45 0x400bd7 bar multi_thread.cpp:20'
	done
}

# That thread starts in libc, which the bundle lacks, and a PSB later is in foo.
test_lldb_salvage() {
	bundle intelpt-multi-core-trace/trace.json
	expect_eq "$(counts --salvage --tid 3497496 stream)" '3497496 50003'
}

test_lldb_kernel() {
	bundle intelpt-kernel-trace/trace_with_loadAddress.json
	expect_eq "$(counts --tid 3497497 stream)" '3497497 61825'
}

test_lldb_per_thread() {
	bundle intelpt-trace/trace.json
	expect_eq "$(counts stream)" '3842849 21'
	expect_eq "$(pdecode --insns stream | field insn ip | sed -n 1p)" 0x400511
	expect_reference
}

test_lldb_missing_module() {
	bundle intelpt-trace-multi-file/multi-file-no-ld.json
	expect_eq "$(counts stream)" '815455 45'
	pdecode -q --insns stream | pbuildid -q >named
	expect_eq "$(field insn dso named | sort -u | xargs)" 'a.out libbar.so libfoo.so'
	expect_eq "$(field gap ip named) $(field gap reason named)" '0x7ffff7df1950 unmapped'
	expect_reference
}

# Their programs are not to be had, so all is gaps; but none for a packet or a thread.
test_perf_data_from_hardware() {
	local name
	for name in perf.data.intel_pt-4.14 perf.data.piped.intel_pt-4.14; do
		need_shared data/perf-data/$name
		pcapture -i "$SHARED/data/perf-data/$name" | pdecode >out 2>err
		expect_grep 'ld-2.23.so: no such file' err
		expect_eq "$(field gap reason out | sort -u | xargs)" 'no-code unmapped'
		expect_eq "$(field gap tid out | sort -u | wc -l)" 1
		pdecode --type gap,switch --fields time out | sort -c -n
	done
}

run_tests
