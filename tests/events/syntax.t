#!/usr/bin/env bash
# What users type, on made-up machines.
. tests/harness/test.sh
. tests/events/mock.sh

setup() { mock_machines; }

# The first attr that perf tries to open, as attr-tool prints it.
perf_attr() {
	local name value
	{ perf stat -vv -e "$1" true 2>&1 || true; } |
		sed -n '/^perf_event_attr:/,/^---/ { /^---/q; s/{ bp_[a-z]*, \(.*\) }/\1/; p; }' |
		while read -r name value _; do
			case $name in
			type | config* | pinned | exclusive | precise_ip | bp_type | \
				exclude_user | exclude_kernel | exclude_hv | exclude_idle | exclude_host)
				((value == 0)) || echo "$name $((value))" ;;
			esac
		done
}

test_perf_opens_the_same() {
	need perf
	need_root
	local event
	export SYSFS_PATH=$FIXTURE/toy
	[[ $(perf_attr cpu/mem-loads/) ]] || skip 'perf shows no attr'
	for event in instructions:u cpu-cycles:k branches:uk branch-misses:h ref-cycles:ppp \
		idle-cycles-backend:I cs:D faults:e task-clock:G dummy L1-dcache-load-misses l1d \
		LLC-stores dTLB-prefetch-misses:u iTLB-misses btb-read-miss node-write r01c2 r1a8:up \
		cpu/event=0x3c,umask=1/u cpu/event=010,inv,cmask=255/ cpu/mem-loads/pp \
		cpu/instructions/ cpu/config=0x1234,config1=7,config2=9/ cpu/r1a8/ mem-loads:u \
		cpu/event=0xb7,offcore_rsp=0x3fbc008fff/ 'cycles/name=x/k' mem:0x1000 mem:4096/8:w \
		mem:0x1000:x mem:0x1000:rw:u; do
		echo "$event"
		diff <(perf_attr "$event") <("$BUILD/tests/events/attr-tool" "$event")
	done
}

test_names_stay_as_typed_and_unique() {
	toy cycles,CYCLES:u cycles ' cycles , Lines.Evicted:pp' lines:evicted \
		"cpu/event=1,name='a,b/c'/k" | expect_events name config modifiers 3<<-'EOF'
		cycles 0x0 -
		CYCLES:u 0x0 u
		cycles#2 0x0 -
		cycles#3 0x0 -
		Lines.Evicted:pp 0x151 pp
		lines:evicted 0x151 -
		a,b/c 0x1 k
	EOF
}

test_terms_replace_those_of_a_name() {
	toy cpu/stalls.started,cmask=2/ cpu/inv=0,stalls.started/ stalls.started/edge=0/ \
		cpu/event=lines.evicted/ mem-loads/ldlat=30/ | expect_events config config1 3<<-'EOF'
		0x284015e 0x0
		0x104015e 0x0
		0x180015e 0x0
		0x151 0x0
		0x1cd 0x1e
	EOF
}

test_settings() {
	toy cycles/period=1000/ cpu/event=1,freq=99,call-graph=no/ cpu-clock mem:0x10/2:r/name=m/ |
		expect_events period freq callgraph unit access config2 3<<-'EOF'
			1000 - - - - 0x0
			- 99 none - - 0x0
			- - - ns - 0x0
			- - - - r 0x2
		EOF
}

test_groups() {
	toy '{cycles:k,cpu/event=1/p}:uDSp,cs' 'named{faults,cs}' |
		expect_events name modifiers group 3<<-'EOF'
			cycles:kuSp kuSpD 1
			cpu/event=1/puSp puSp 1
			cs - -
			faults - 2
			cs#2 - 2
		EOF
}

test_a_hybrid_has_an_event_for_each_core_type() {
	hybrid cycles:u LLC-misses resteers.any slots.all r3c cpu_atom/instructions/ \
		cpu_atom/resteers.any/ cpu/event=5/ | expect_events name type config cpus 3<<-'EOF'
		cpu_core/cycles/u 0 0x400000000 0-7
		cpu_atom/cycles/u 0 0xa00000000 8-15
		cpu_core/LLC-misses/ 3 0x400010002 0-7
		cpu_atom/LLC-misses/ 3 0xa00010002 8-15
		cpu_core/resteers.any/ 4 0x160 0-7
		cpu_atom/resteers.any/ 10 0x1e6 8-15
		slots.all 4 0x400 0-7
		cpu_core/r3c/ 4 0x3c 0-7
		cpu_atom/r3c/ 10 0x3c 8-15
		cpu_atom/instructions/ 0 0xa00000001 8-15
		cpu_atom/resteers.any/#2 10 0x1e6 8-15
		cpu_core/event=5/ 4 0x5 0-7
		cpu_atom/event=5/ 10 0x5 8-15
	EOF
	expect_status 1 hybrid cpu_atom/slots.all/
}

test_a_hybrid_without_its_small_cores() {
	pevents --cpuid $TOY_HYBRID --tables "$HERE/linux" --sysfs "$FIXTURE/toy" resteers.any |
		expect_events name pmu config 3<<<'resteers.any cpu 0x160'
}

test_a_group_splits_by_pmu() {
	hybrid '{cycles,resteers.any,faults}:D' | expect_events name modifiers group 3<<-'EOF'
		cpu_core/cycles/ D 1
		cpu_core/resteers.any/ - 1
		cpu_atom/cycles/ D 2
		cpu_atom/resteers.any/ - 2
		faults - -
	EOF
}

test_an_uncore_event_is_on_every_box() {
	toy unc_m_reads imc/cas/ 'uncore_imc_1*/event=1/' imc_1/unc_m_busy/ |
		expect_events name type config scale unit cpus 3<<-'EOF'
			uncore_imc_0/unc_m_reads/ 20 0x304 64 Bytes 0,28
			uncore_imc_1/unc_m_reads/ 21 0x304 64 Bytes 0,28
			uncore_imc_10/unc_m_reads/ 30 0x304 64 Bytes 0,28
			uncore_imc_0/cas/ 20 0x304 6.103515625e-05 MiB 0,28
			uncore_imc_1/cas/ 21 0x304 6.103515625e-05 MiB 0,28
			uncore_imc_10/cas/ 30 0x304 6.103515625e-05 MiB 0,28
			uncore_imc_1/event=1/ 21 0x1 - - 0,28
			uncore_imc_10/event=1/ 30 0x1 - - 0,28
			imc_1/unc_m_busy/ 21 0x2200080 - - 0,28
		EOF
	expect_status 1 toy unc_c_wide
	expect_grep "cannot count it: it has no PMU 'uncore_cbox'" err
}

test_an_alias_with_a_parameter() {
	mock_pmu sys box 9 format/{event=config:0-7,core=config1:0-7} 'events/busy=event=2,core=?'
	pevents --sysfs sys box/busy,core=3/ | expect_events config config1 3<<<'0x2 0x3'
	expect_status 2 pevents --sysfs sys box/busy/
	expect_grep "needs a value for 'core'" err
}

test_a_raw_code_is_named() {
	toy r0151 r530151:u cpu/event=0xcd,umask=1,ldlat=128/ r01cd cpu/event=0xcd,umask=1,ldlat=3/ |
		expect_events config alias 3<<-'EOF'
			0x151 lines.evicted
			0x530151 lines.evicted
			0x1cd loads.slow
			0x1cd -
			0x1cd mem-loads
		EOF
	hybrid r01e6 | expect_events pmu alias 3<<<$'cpu_core -\ncpu_atom resteers.any'
}

test_a_misspelt_name_gets_the_nearest() {
	local typed nearest
	while read -r typed nearest; do
		expect_status 1 toy cycles "$typed"
		expect_grep "the nearest: $nearest" err
		[[ ! -s out ]]
	done <<-'EOF'
		cylces:u cycles
		LINES.EVICTD lines.evicted
		evicted lines.evicted
		L1-dcache-load-mises L1-dcache-load-misses
		cpu/lines.evictde/ lines.evicted
		cpu/event=1,egde/ edge
		cpuu/event=1/ cpu
	EOF
	expect_status 1 toy duration_time
	expect_grep wall-time err
}

test_bad_syntax_is_explained() {
	local typed words
	while IFS='|' read -r typed words; do
		expect_status 2 toy "$typed"
		expect_grep "$words" err
	done <<-'EOF'
		|name is missing
		cycles,|after the last comma
		cycles,,cs|name is missing
		{cycles|closing '}'
		cycles}|unexpected '}'
		{}|name is missing
		{{cycles}}|do not nest
		cycles:|nothing follows
		cycles:z|unknown modifier
		lines.evicted:uz|unknown modifier
		{cycles}:z|unknown modifier
		cycles:pppp|at most three
		cpu/event=1|closing '/'
		cpu/event=0x100/|too large .* 0xff
		cpu/event=-1/|not a decimal
		cpu/config=0x10000000000000000/|at most 64 bits
		cpu/evnet=1/|no term 'evnet'; it has any, cmask
		cpu/event=1,,inv/|name is missing
		cycles/period=0/|above 0
		cycles/cmask=1/|takes only
		cycles/call-graph=lbr/|fp, dwarf or no
		mem:zero|no address
		mem:0x10/0|no length
		mem:0x10:rx|not on both
		mem:0x10:q|not r, w
		odd.register|no code that the kernel takes
	EOF
	expect_status 2 toy "$(printf 'a%.0s' {1..5000})"
	expect_grep 'limit of 4096' err
}

test_names_stay_text() {
	toy $'cycles/name=\e[2J\t<b>/' | expect_events name 3<<<'\x1b[2J\t<b>'
	toy --describe $'cycles/name=\e[2J/' >out
	refute_grep $'\e' out
	expect_status 1 toy $'\e[2J' -- -x
	refute_grep $'\e' err
}

test_list_searches_names_and_descriptions() {
	toy --list >all
	expect_grep $'^cycles\tcpu\t' all
	expect_grep $'^mem-loads\tcpu\t' all
	expect_eq "$(grep -c ^cas all)" 1
	refute_grep 'lines.dropped|unc_c_wide' all
	expect_grep $'^evictions_per_instruction\tmetric' all
	expect_eq "$(toy --list EVICTED)" $'lines.evicted\tcpu\tLines thrown out'
	expect_eq "$(toy --list victim lines | cut -f 1)" lines.evicted
	expect_eq "$(toy --list 'Lines.*' | cut -f 1)" lines.evicted
	expect_status 1 toy --list victim cycles
	grep -v $'\tmetric\t' all | cut -f 1 | grep -v odd.register | xargs pevents --cpuid $TOY --tables "$HERE/linux" \
		--sysfs "$FIXTURE/toy" >/dev/null
}

test_describe() {
	toy --describe r0151:u | diff - <(
		cat <<-'EOF'
			r0151:u
			  alias       lines.evicted
			  counts      Lines thrown out
			  details     Counts each victim.
			  pmu         cpu
			  terms       event=0x51,umask=0x1
			  code        type=4 config=0x151
			  modifiers   u
		EOF
	)
}

run_tests
