#!/usr/bin/env bash
# Vendor tables: both layouts, the index, and where they are looked for.
. tests/harness/test.sh
. tests/events/mock.sh

setup() { mock_machines; }

from() { pevents --tables "$1" --cpuid "${@:2}"; }

test_linux_layout() {
	from "$HERE/linux" $TOY inst_retired.any cpu_clk_unhalted.{thread_any,ref_tsc} lines.dropped \
		stalls.started far.reads loads.slow fetch.late | expect_events type config config1 3<<-'EOF'
		4 0xc0 0x0
		4 0x20003c 0x0
		4 0x300 0x0
		4 0x151 0x0
		4 0x184015e 0x0
		4 0x1b7 0x8000000000010001
		4 0x1cd 0x80
		4 0x1c6 0x400106
	EOF
}

test_both_layouts_agree() {
	for layout in linux linux/x86 perfmon; do
		from "$HERE/$layout" $TOY inst_retired.any lines.evicted unc_m_{busy,ticks} unc_c_wide \
			unc_i_port | expect_events pmu type config config1 3<<-'EOF'
			cpu 4 0xc0 0x0
			cpu 4 0x151 0x0
			uncore_imc - 0x2200080 0x0
			uncore_imc - 0xff 0x0
			uncore_cbox - 0xc81600000135 0x40233
			uncore_iio - 0x7002000000483 0x0
		EOF
		from "$HERE/$layout" $TOY_HYBRID resteers.any | sort |
			expect_events pmu type config 3<<<$'cpu_atom - 0x1e6\ncpu_core 4 0x160'
	done
}

test_perfmon_oddities() {
	from "$HERE/perfmon" $TOY far:request=reads:response=any:u |
		expect_events config config1 modifiers 3<<<'0x1b7 0x10001 u'
	expect_status 2 from "$HERE/perfmon" $TOY unc_m_free
	expect_grep "try Linux's tables" err
}

test_amd_splits_its_event_number() {
	from "$HERE/linux" $TOY_AMD fused_branches l3_lookups r1d0 r1000000d0 |
		expect_events pmu config alias 3<<-'EOF'
			cpu 0x1000000d0 -
			amd_l3 0xff04 -
			cpu 0x1d0 -
			cpu 0x1000000d0 fused_branches
		EOF
}

test_arm64() {
	local id=0x00000000993fd0c1
	from "$HERE/linux" $id L1D_CACHE sample_pop | expect_events type config 3<<<$'4 0x4\n4 0x4000'
	from "$HERE/linux" $id --list >out
	expect_grep '^l1d_cache.*Data accesses' out
	expect_grep '^sample_pop.*In its own words' out
	expect_grep $'^bound\tmetric' out
	refute_grep 'not_in_core1|home_misses' out

	mock_pmu sys armv8_big 8 cpus=0-3 format/event=config:0-15
	mock_pmu sys armv8_little 9 cpus=4-7 format/event=config:0-15
	mock_pmu sys arm_cmn_0 11 identifier=43401 format/{type=config:0-15,eventid=config:16-26}
	mock_pmu sys arm_cmn_1 12 identifier=43c01 format/{type=config:0-15,eventid=config:16-26}
	from "$HERE/linux" $id --sysfs sys l1d_cache home_misses |
		expect_events pmu type config 3<<<$'armv8_big 8 0x4\narm_cmn_0 11 0x10005'
}

test_the_first_row_that_matches_the_whole_id_holds() {
	from "$HERE/linux" genuineintel-6-f2 resteers.any >/dev/null
	for id in GenuineIntel-6-F0-5 AuthenticAMD-99-11-0; do
		expect_status 2 from "$HERE/linux" $id fused_branches
		expect_grep 'absent: No such file' err
	done
	for id in GenuineIntel-6-F10-0 GenuineIntel-6-F0 0x00000000990fd0d0; do
		expect_status 1 from "$HERE/linux" $id resteers.any
		expect_grep "no table is for the CPU '$id'" err
	done
	expect_status 2 from . $TOY lines.evicted
	expect_grep 'mapfile.csv: No such file' err
}

test_files_as_editors_save_them() {
	cp -r "$HERE/linux/x86" t
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/; s/,toy,/,"toy",/' t/mapfile.csv t/toy/core.json
	iconv -t UTF-16 "$HERE/linux/x86/toy/uncore.json" >t/toy/uncore.json
	from t $TOY --list | cmp - <(from "$HERE/linux" $TOY --list)
}

test_a_mapfile_with_other_separators_is_refused_with_the_cause() {
	cp -r "$HERE/perfmon" t
	tr , ';' <"$HERE/perfmon/mapfile.csv" >t/mapfile.csv
	expect_status 2 from t $TOY --list
	expect_grep 'mapfile.csv: line 1: .*between commas' err
	sed -E 's/^([^,]*),([^,]*)/\2,\1/' "$HERE/perfmon/mapfile.csv" >t/mapfile.csv
	expect_status 2 from t $TOY --list
	expect_grep 'line 1: expected a CPU, a version' err
	tr '\n' '\r' <"$HERE/perfmon/mapfile.csv" >t/mapfile.csv
	expect_status 2 from t $TOY --list
	expect_grep 'line 1: lines end in CR alone' err
}

test_an_entry_may_be_a_metric_too() {
	cp -r "$HERE/linux/x86" t
	echo '[ { "EventName": "both", "EventCode": "7", "MetricName": "share",
		"MetricExpr": "both / cycles", "ScaleUnit": "100%" } ]' >t/toy/more.json
	from t $TOY both | expect_events config scale 3<<<'0x7 -'
	expect_status 1 from t $TOY share
}

test_limits() {
	cp -r "$HERE/linux/x86" t
	printf '[ { "EventName": "%0256d" } ]' 0 >t/toy/more.json
	expect_status 2 from t $TOY lines.evicted
	expect_grep 'more.json: line 1: .*limit of 255' err
	printf '[%.0s' {1..1000} >t/toy/more.json
	expect_status 2 from t $TOY lines.evicted
	expect_grep 'more.json: line 1: .*128' err
	truncate -s 4G t/toy/more.json
	[[ $SANITIZED ]] || ulimit -v 500000
	expect_status 2 from t $TOY lines.evicted
	expect_grep 'more.json: .*limit' err
}

test_a_cpuid_is_never_a_path() {
	cp -r "$HERE/linux/x86" ./-t
	echo '.*,v1,toy,core' >./-t/mapfile.csv
	pevents --tables -t --sysfs "$FIXTURE/toy" --cpuid ../../../escaped lines.evicted |
		expect_events config 3<<<0x151
	expect_eq "$(find ~ -type f -printf '%h\n')" "$XDG_CACHE_HOME/perfpipe/events"
	expect_status 1 toy ../event=1/
}

test_a_bad_table_is_named_with_its_line() {
	local text words
	cp -r "$HERE/linux/x86" t
	while IFS='|' read -r text words; do
		printf '[\n%s\n]' "$text" >t/toy/bad.json
		expect_status 2 from t $TOY lines.evicted
		expect_grep "toy/bad.json: line [23]: .*$words" err
	done <<-'EOF'
		{ "EventName": "a", "EventCode": "0xZ" }|not a number
		{ "ArchStdEvent": "nothing" }|no standard event
		7|must be an object
		{ "EventName": |
	EOF
	rm t/toy/bad.json
	mkfifo t/toy/pipe.json
	expect_status 2 from t $TOY lines.evicted
	echo 'GenuineIntel-6-F0,v1,../elsewhere,core' >t/mapfile.csv
	expect_status 2 from t $TOY lines.evicted
	expect_grep 'mapfile.csv: line 1: the path leaves' err
}

test_the_index_spares_the_tables() {
	need_strace
	strace -o trace -e trace=%file pevents --tables "$HERE/linux" cycles:u cs >/dev/null 2>&1
	refute_grep 'mapfile|libpfm|/\.cache' trace
	from "$HERE/linux" $TOY lines.evicted >first
	strace -o trace -e trace=openat pevents --tables "$HERE/linux" --cpuid $TOY lines.evicted |
		cmp - first
	refute_grep '\.json|mapfile' trace
	pevents --cpuid GenuineIntel-6-55-4 l1d.replacement >first
	strace -o trace -e trace=openat pevents --cpuid GenuineIntel-6-55-4 l1d.replacement |
		cmp - first
	refute_grep libpfm trace
}

test_a_stale_index_is_made_anew() {
	cp -r "$HERE/linux/x86" t
	from t $TOY lines.evicted | expect_events config 3<<<0x151
	sed s/0x51/0x52/ "$HERE/linux/x86/toy/core.json" >t/toy/core.json
	touch -r "$HERE/linux/x86/toy/core.json" t/toy/core.json
	from t $TOY lines.evicted | expect_events config 3<<<0x152
	echo '[ { "EventName": "added", "EventCode": "7" } ]' >t/toy/more.json
	from t $TOY added | expect_events config 3<<<0x7
	sed -i s/,toy,/,toyamd,/ t/mapfile.csv
	expect_status 1 from t $TOY added
}

test_a_damaged_index_is_made_anew() {
	from "$HERE/linux" $TOY lines.evicted >want
	local index=("$XDG_CACHE_HOME"/perfpipe/events/*)
	cp "${index[0]}" whole
	for damage in 's/event=0x51/event=0x77/' 's/pevents\x00./pevents\x00\x7f/' 's/event=0x51//' d; do
		LC_ALL=C sed "$damage" whole >"${index[0]}"
		expect_status 1 cmp -s whole "${index[0]}"
		from "$HERE/linux" $TOY lines.evicted | cmp - want
		cmp whole "${index[0]}"
	done
	XDG_CACHE_HOME=/dev/null from "$HERE/linux" $TOY lines.evicted | cmp - want
}

test_many_first_runs_at_once() {
	local i pids=()
	for i in {1..12}; do
		from "$HERE/linux" $TOY lines.evicted >"out$i" &
		pids+=($!)
	done
	for i in "${pids[@]}"; do wait "$i"; done
	expect_eq "$(cat out* | show config | uniq -c | xargs)" '12 0x151'
	expect_eq "$(find "$XDG_CACHE_HOME" -type f | wc -l)" 1
}

test_where_tables_are_looked_for() {
	expect_status 1 pevents --cpuid $TOY lines.evicted
	expect_grep "no vendor table for this CPU.*pfetch events" err
	expect_status 0 pevents --cpuid $TOY --list
	expect_grep "no vendor table for this CPU" err
	PERFPIPE_EVENTS=$HERE/linux pevents --cpuid $TOY lines.evicted >/dev/null
	mkdir -p system/perfpipe ~/.local/share/perfpipe
	cp -r "$HERE/linux" system/perfpipe/events
	cp -r "$HERE/perfmon" ~/.local/share/perfpipe/events
	export XDG_DATA_DIRS=$PWD/system
	pevents --cpuid $TOY far:request=reads:response=any >/dev/null
	pevents --cpuid $TOY_AMD fused_branches >/dev/null
}

test_libpfm4_serves_without_tables() {
	pevents --cpuid GenuineIntel-6-55-4 L1D.Replacement br_misp_retired:all_branches:u \
		cpu/uops_issued.any,cmask=1,inv/ frontend_retired.dsb_miss r0151 \
		cpu_clk_unhalted.thread |
		expect_events config config1 alias 3<<-'EOF'
			0x151 0x0 -
			0xc5 0x0 -
			0x180010e 0x0 -
			0x1c6 0x11 -
			0x151 0x0 l1d.replacement
			0x3c 0x0 -
		EOF
	pevents --cpuid AuthenticAMD-23-31-0 retired_fused_instructions |
		expect_events config 3<<<0x1000000d0
}

test_tables_linked_into_the_executables() {
	skip_if_sanitized 'once is enough'
	need make
	mkdir build
	cp -a "$BUILD"/{lib,cmd,.libraries} build
	cp -r "$HERE/linux" t
	make -C "$ROOT" O="$PWD/build" EVENTS="$PWD/t" "$PWD/build/bin/pevents"
	sed -i s/0x51/0x52/ t/x86/toy/core.json
	make -C "$ROOT" O="$PWD/build" "$PWD/build/bin/pevents"
	rm -r t
	build/bin/pevents --cpuid $TOY lines.evicted | expect_events config 3<<<0x152
	build/bin/pevents --cpuid 0x00000000990fd0c0 l1d_cache | expect_events config 3<<<0x4
	build/bin/pevents --cpuid $TOY_AMD fused_branches >/dev/null
	expect_status 1 build/bin/pevents --cpuid AuthenticAMD-99-11-0 fused_branches
	[[ ! -e $XDG_CACHE_HOME/perfpipe ]]

	make -C "$ROOT" O="$PWD/build" EVENTS= "$PWD/build/bin/pevents"
	expect_status 1 build/bin/pevents --cpuid $TOY lines.evicted
}

# check_rows LAYOUT CPUID MACHINE COUNT: each row that perf gave is among ours.
check_rows() {
	local data=$SHARED/data/events
	need_shared data/events/expected
	tail -n +2 "$data/expected/$2.tsv" | tr '\t' ' ' | sort >want
	expect_eq "$(wc -l <want)" "$4"
	cut -d ' ' -f 1 want | uniq |
		xargs pevents --tables "$data/$1" --cpuid "$2" --sysfs "$data/sysfs/$3" |
		show name pmu type config config1 | sed -E 's,^[a-z_0-9]+/(.*)/,\1,' | sort >got
	expect_eq "$(comm -23 want got)" ''
}

test_real_tables_give_what_perf_opens() {
	for layout in linux perfmon; do
		check_rows $layout GenuineIntel-6-55-4 skylakex 455
		check_rows $layout GenuineIntel-6-97-2 alderlake 408
	done
	check_rows linux AuthenticAMD-23-31-0 amdzen2 199
}

event_names() { awk -F '\t' '$2 != "metric" { print $1 }'; }

test_every_real_name_encodes_without_sysfs() {
	need_shared data/events/linux
	local tables=$SHARED/data/events/linux
	for id in GenuineIntel-6-{55-4,97-2} AuthenticAMD-23-31-0 0x00000000413fd0c1; do
		from "$tables" "$id" --list | event_names >names
		expect_between 150 "$(wc -l <names)" 5000
		xargs pevents --tables "$tables" --cpuid "$id" <names >/dev/null
	done
}

# An id for each table of the mapfiles under $1: the first whose first matching row names it.
an_id_for_each_table() {
	{
		printf 'GenuineIntel-6-%s\n' {{1..9},{A..F}}{{0..9},{A..F}}-{0,7}
		printf '%s\n' {GenuineIntel-{18,19},AuthenticAMD-{23..26}}-{,{1..9}}{0,1}-0
		grep -o '^0x[0-9a-f]*' "$1/arm64/mapfile.csv"
	} >ids
	grep -hE '^(0x|Genuine|Authentic)' "$1"/{x86,arm64}/mapfile.csv |
		while IFS=, read -r pattern _ table _; do
			grep -Ex "$pattern(-.)?" ids >taken
			echo "$table $(head -n 1 taken)"
			grep -vFxf taken ids >left || true
			mv left ids
		done | sort -u -k 1,1
}

# EVENT_TABLES names the whole of Linux's tools/perf/pmu-events/arch.
test_every_table_of_linux_loads() {
	[[ -d ${EVENT_TABLES-} ]] || skip 'EVENT_TABLES is not set'
	local table id
	an_id_for_each_table "$EVENT_TABLES" >tables
	expect_between 50 "$(wc -l <tables)" 1000
	while read -r table id; do
		echo "$table"
		from "$EVENT_TABLES" "$id" --list | event_names >names
		expect_between 60 "$(wc -l <names)" 10000
		xargs pevents --tables "$EVENT_TABLES" --cpuid "$id" <names >/dev/null
	done <tables
}

run_tests
