#!/usr/bin/env bash
# LLDB trace bundles.
. tests/harness/test.sh

ID=0123456789abcdef0123456789abcdef01234567
UUID=01234567-89AB-CDEF-0123-456789ABCDEF-01234567
HEAD='"type": "intel-pt",
	"cpuInfo": {"vendor": "GenuineIntel", "family": 6, "model": "85", "stepping": 4}'
CLOCK='"tscPerfZeroConversion": {"timeMult": 3, "timeShift": 1, "timeZero": 18433473881008870804}'
CPUS='"cpus": [{"id": 4, "iptTrace": "a.pt", "contextSwitchTrace": "a.switches"},
	{"id": 9, "iptTrace": "b.pt", "contextSwitchTrace": "b.switches"}]'
MODULE='{"systemPath": "/gone/app", "file": "app", "loadAddress": "0x7000000", "uuid": "'$UUID'"}'
PROCESS='"processes": [{"pid": 7, "threads": [{"tid": 8}], "modules": ['$MODULE']}]'

words() {
	local word shift
	for word; do
		for shift in {0..56..8}; do
			printf '%b' "\\x$(printf %02x $((word >> shift & 255)))"
		done
	done
}

# switch_in TID TIME: a PERF_RECORD_SWITCH_CPU_WIDE, for a thread of process 7.
switch_in() { words $((32 << 48 | 15)) 0 $(($1 << 32 | 7)) "$2"; }

setup() {
	cc -pthread -pie -fPIE "-Wl,--build-id=0x$ID" -o app "$HERE/programs/burn.c"
	printf abc >a.pt
	head -c 200000 app app app app app app >b.pt
	{ switch_in 8 10 && switch_in 8 40; } >a.switches
	{ switch_in 9 20 && words $((40 << 48 | 2)) 1 5 0 30; } >b.switches
}

# Writes b/trace.json from its members, beside the fixture's files.
bundle() {
	local IFS=,
	[[ -d b ]] || cp -r "$FIXTURE" b
	echo "{$*}" >b/trace.json
}

# refused PATTERN MEMBER...
refused() {
	bundle "${@:2}"
	expect_status 2 pcapture -i b/trace.json
	expect_grep "^pcapture: b/trace.json: line [0-9]+: $1" err
	expect_eq "$(<out)" ''
}

test_the_vendor_in_another_spelling_keeps_its_errata() {
	bundle "${HEAD/GenuineIntel/intel}" "$CLOCK" "$CPUS" "$PROCESS"
	expect_eq "$(pcapture -i b/trace.json | field auxinfo cpuid)" GenuineIntel-6-55-4
}

test_traces_for_cpus() {
	bundle "$HEAD" "$CLOCK" "$CPUS" "$PROCESS"
	pcapture -i b/trace.json >stream
	grep -Ev '^(map|aux.cpu=9)' stream | diff - <(records <<-EOF
		pstream  version=1
		run  name=app  arch=x86_64  cpuid=GenuineIntel-6-55-4  clock=perf  source=lldb
		auxinfo  format=intel_pt  cpuid=GenuineIntel-6-55-4  scope=cpu  timemult=3  timeshift=1  timezero=18433473881008870804
		thread  pid=7  tid=8  source=given
		switch  time=10  cpu=4  pid=7  tid=8  dir=in  otherpid=0  othertid=0
		switch  time=20  cpu=9  pid=7  tid=9  dir=in  otherpid=0  othertid=0
		lost  time=30  cpu=9  pid=0  tid=0  count=5  event=switches  reason=ring
		switch  time=40  cpu=4  pid=7  tid=8  dir=in  otherpid=0  othertid=0
		aux  cpu=4  offset=0x0  data=YWJj
		end  lost=5
	EOF
	)
	grep '^aux.cpu=9' stream | field aux data | base64 -d | cmp - b/b.pt
	pcapture -i b | cmp - stream
	(cd b && pcapture -i - <trace.json) | cmp - stream
}

test_modules_are_mapped_as_readelf_has_them() {
	need readelf
	bundle "$HEAD" "$CLOCK" "$CPUS" "$PROCESS"
	pcapture -i b/trace.json | grep '^map' >maps
	readelf -lW b/app | while read -r type offset vaddr _ size _; do
		[[ $type != LOAD ]] || printf '0x%x\t0x%x\t0x%x\n' \
			$((0x7000000 + vaddr)) $((0x7000000 + vaddr + size)) $((offset))
	done | diff - <(pdecode --fields start,end,offset maps | grep ^0x)
	expect_grep "prot=r-x.path=/gone/app.buildid=$ID.file=$(realpath b/app)\$" maps
}

test_the_earlier_keys_and_a_file_from_windows() {
	bundle "$HEAD" "$CLOCK" "$CPUS" "$PROCESS" '"kernel": null'
	pcapture -i b/trace.json >want
	sed 's/"cpus"/"cores"/; s/"id"/"coreId"/; s/iptTrace/traceBuffer/' b/trace.json >b/old.json
	pcapture -i b/old.json | cmp - want
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' b/trace.json; } >b/bom.json
	pcapture -i b/bom.json | cmp - want
	iconv -f UTF-8 -t UTF-16 b/trace.json >b/wide.json
	pcapture -i b/wide.json | cmp - want
}

test_traces_for_threads() {
	bundle "$HEAD" "${PROCESS/'"tid": 8'/'"tid": 8, "iptTrace": "a.pt"'}"
	pcapture -i b/trace.json >stream
	expect_eq "$(field auxinfo scope stream)" thread
	expect_grep '^aux.pid=7.tid=8.offset=0x0.data=YWJj$' stream
}

test_only_the_given_threads() {
	bundle "$HEAD" "$CLOCK" "$CPUS" "$PROCESS" '"dontCreateThreadsFromContextSwitches": true'
	expect_eq "$(pcapture -i b/trace.json | pctxsw | field thread tid)" 8
	bundle "$HEAD" "$CLOCK" "$CPUS" "$PROCESS" '"dontCreateThreadsFromContextSwitches": false'
	expect_eq "$(pcapture -i b/trace.json | pctxsw | field thread tid | xargs)" '8 9'
}

test_a_kernel() {
	bundle "$HEAD" "$CLOCK" "$CPUS" '"kernel": {"file": "app"}'
	pcapture -i b/trace.json >stream
	expect_eq "$(field auxinfo scope stream)" kernel
	expect_grep '^map.pid=-1.start=0xffffffff8100.*prot=r-x' stream
}

test_a_missing_or_different_module_is_a_warning() {
	bundle "$HEAD" "$CLOCK" "$CPUS" "${PROCESS/'"app"'/'"absent"'}"
	expect_status 0 pcapture -i b/trace.json
	expect_grep 'b/absent: No such file.*gaps' err
	refute_grep '^map' out
	bundle "$HEAD" "$CLOCK" "$CPUS" "${PROCESS/89AB/89AC}"
	expect_status 0 pcapture -i b/trace.json
	expect_grep "its build ID is $ID, but the bundle's uuid is 0123456789ac" err
	refute_grep '^map' out
}

test_faults_are_refused_with_their_key() {
	refused 'type: expected "intel-pt"' "${HEAD/intel-pt/arm}" "$PROCESS"
	refused 'cpuInfo.family: missing' "${HEAD/family/kin}" "$PROCESS"
	refused 'processes\[0\]: expected an object' "$HEAD" '"processes": [123]'
	refused 'processes\[1\].pid: missing' "$HEAD" "${PROCESS%]}, {}]"
	refused 'processes\[0\].threads\[0\].tid: expected a whole' "$HEAD" "${PROCESS/: 8/: -8}"
	refused 'processes\[0\].modules\[0\].loadAddress: expected' "$HEAD" "${PROCESS/0x7/x7}"
	refused 'processes\[0\].modules\[0\].uuid: expected' "$HEAD" "${PROCESS/89AB/89AG}"
	refused 'tscPerfZeroConversion: missing' "$HEAD" "$CPUS" "$PROCESS"
	refused 'tscPerfZeroConversion.timeZero: expected' "$HEAD" "${CLOCK/184/1840}" "$PROCESS"
	refused 'tscPerfZeroConversion.timeShift: 64 is' "$HEAD" "${CLOCK/: 1,/: 64,}" "$PROCESS"
	refused 'cpus\[1\].id: 4 is listed twice' "$HEAD" "$CLOCK" "${CPUS/: 9/: 4}"
	refused 'cpus\[1\].iptTrace: b/c.pt: No such file' "$HEAD" "$CLOCK" "${CPUS/b.pt/c.pt}"
	refused 'processes\[0\].threads\[0\].iptTrace: .*not both' "$HEAD" "$CLOCK" "$CPUS" \
		"${PROCESS/'"tid": 8'/'"tid": 8, "iptTrace": "a.pt"'}"
	refused 'processes: must be empty' "$HEAD" "$CLOCK" "$CPUS" "$PROCESS" '"kernel": {}'
	refused 'cpus: missing' "$HEAD" "$CLOCK" '"kernel": {"file": "app"}'
}

test_nothing_is_read_from_outside_the_bundle() {
	local path
	echo private >note
	mkdir b2 && cp note b2
	bundle "$HEAD"
	ln -s ../note b/link
	ln -s .. b/up
	for path in ../note "$PWD/note" link up/note '..\\note' ../b2/note; do
		refused 'cpus\[0\].iptTrace: .* leads out of b/' \
			"$HEAD" "$CLOCK" "${CPUS/a.pt/"$path"}" "$PROCESS"
	done
	refused 'cpus\[1\].contextSwitchTrace: .* leads out' \
		"$HEAD" "$CLOCK" "${CPUS/b.switches/link}" "$PROCESS"
	refused '.*modules\[0\].file: .* leads out' "$HEAD" "${PROCESS/'"app"'/\"$FIXTURE/app\"}"

	bundle "$HEAD" "$CLOCK" "${CPUS/a.pt/$PWD/b/up/b/a.pt}" "$PROCESS"
	expect_status 0 pcapture -i b
	ln -s ../b/trace.json b2/trace.json
	expect_status 2 pcapture -i b2
	expect_grep 'b2/trace.json leads out of b2' err
}

test_utf16_and_backslashes() {
	need iconv
	bundle "$HEAD" "$CLOCK" "$CPUS" "$PROCESS"
	pcapture -i b >stream
	mkdir b/cpus
	mv b/a.pt b/cpus
	sed 's|a\.pt|.\\\\cpus\\\\a.pt|; s/$/\r/' b/trace.json | iconv -t UTF-16 >b/saved.json
	pcapture -i b/saved.json | cmp - stream
}

test_limits_hold_in_little_memory() {
	awk 'BEGIN { printf "{\"a\": ["; for (i = 0; i < 800000; i++) printf "0,0,0,0,0,0,0,0,0,0," }' >wide
	printf '{"a": %s' "$(printf '[%.0s' {1..200})" >deep
	[[ -n $SANITIZED ]] || ulimit -v 400000
	expect_status 2 pcapture -i wide
	expect_grep 'more values than the limit' err
	expect_status 2 pcapture -i deep
	expect_grep 'deeper than the limit' err
	echo '{' >large
	truncate -s 100M large
	expect_status 2 pcapture -i large
	expect_grep 'larger than the limit of 64 MiB' err
}

test_a_cut_switch_file() {
	bundle "$HEAD" "$CLOCK" "$CPUS" "$PROCESS"
	truncate -s 40 b/a.switches
	expect_status 2 pcapture -i b/trace.json
	expect_grep 'cpus\[0\].contextSwitchTrace: b/a.switches: offset 32: cut short' err
	expect_eq "$(field switch time out | xargs)" '10 20'
	expect_grep '^aux.cpu=4' out
	refute_grep '^end' out
}

test_lldbs_own_bundles() {
	need_shared data/lldb
	for json in "$SHARED"/data/lldb/*.json; do
		pcapture -q -i "$json" >stream
		expect_eq "$(grep -c '^switch' stream)" 302
		expect_eq "$(field auxinfo timezero stream)" 18433473881008870804
		grep '^aux.cpu=51' stream | field aux data | base64 -d |
			cmp - "$SHARED/data/lldb/cores/51.intelpt_trace"
	done
}

run_tests
