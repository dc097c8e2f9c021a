#!/usr/bin/env bash
# Vendors' metrics, from their tables to the gate. The stand-in counts code + 1 in a nanosecond.
. tests/events/stand-in.sh

# table NAME=FORMULA[=KEY=VALUE]...: for this CPU. Its events e1 to e9 count so much.
table() {
	local i entry
	mkdir -p t/cpu
	printf '%s,v1,cpu,core\n' '.*' 0x0 >t/mapfile.csv
	{
		for i in {1..9}; do echo "{\"EventName\": \"e$i\", \"EventCode\": \"$((i - 1))\", \"UMask\": \"1\"}"; done
		for entry; do
			echo "{\"MetricName\": \"${entry%%: *}\", \"MetricGroup\": \"All;Toy\", \"MetricExpr\": ${entry#*: }}"
		done
	} | paste -sd , | sed 's/.*/[&]/' >t/cpu/all.json
	export PERFPIPE_EVENTS=$PWD/t
}

values() { paste -d = <(field metric name "$1") <(field metric value "$1" | xargs printf '%.3g\n') | xargs; }

test_the_language() {
	table 'a: "e2 + e3 * e4 / e1 / 2 * (1 / e1) * e1 - e2"' \
		'binding: "(1 + 2 * 3 - -4 % 3) + (1 | 0 & 0) * 10 + (2 < 1 ^ 3 > 2) * 1e2"' \
		'choice: "absent if has_event(absent) else 5 if e2 > e1 else 6"' \
		'calls: "max(min(e3, e2), e1) / e1 + d_ratio(1, 0) + source_count(e1)"' \
		'nested: "a / e1", "ScaleUnit": "100%"' \
		'terms: "cpu@e1\\,event\\=6@k / e1:u * (#NUM_CPUS_ONLINE > 0)"'
	on plain COUNTERS=9 pcapture -M binding,choice,calls,nested,terms -- "$FIXTURE/migrate" 5 >raw
	expect_eq "$(values raw)" 'binding=118 choice=5 calls=3 nested=600 terms=7'
	expect_eq "$(field metric unit raw)" %
}

test_groups_fit_the_counters_that_are_free() {
	table 'a: "(e1 + e2 + e3) / e1"' 'b: "e3 / e2"' 'c: "e4 / e5"' 'big: "(e6 + e7 + e8 + e9) / e1"'
	expect_status 0 on plain COUNTERS=4 TAKEN=1 SHARE=3 pcapture -M toy -- "$FIXTURE/migrate" 20
	expect_eq "$(field event group out | uniq -c | awk '{ print $1 }' | xargs)" '3 3 3'
	expect_eq "$(values out)" 'a=6 b=1.5 big=30 c=0.8'
	expect_eq "$(presult report out | grep -c '^big .*scaled up from 33')" 1
}

test_slots_lead_the_topdown_events() {
	cp -r "$FIXTURE/plain" "$FIXTURE/topdown"
	mkdir "$FIXTURE/topdown/cpu/events"
	echo event=0,umask=4 >"$FIXTURE/topdown/cpu/events/slots"
	echo event=0,umask=0x80 >"$FIXTURE/topdown/cpu/events/topdown-retiring"
	table 'share: "e1 / topdown\\-retiring"'
	on topdown pcapture -M share -- true >raw
	expect_eq "$(field event name raw | head -n 1) $(field event group raw | xargs)" 'slots 1 1 1'
}

test_each_core_type_has_its_own_metric() {
	need_two_cpus
	table 'm: "e2 / e1", "Unit": "cpu_core"' 'm: "e3 / e1", "Unit": "cpu_atom"'
	on hybrid pcapture -M m,ipc -- "$FIXTURE/migrate" 5 5 >raw
	expect_eq "$(values raw)" 'cpu_core/m/=2 cpu_atom/m/=3 ipc=2'
}

test_what_cannot_be_had_says_why() {
	table 'fine: "e1 / duration_time"' 'lacking: "e1 / e0"' 'broken: "e1 + (e2"' 'loop: "1 + loop"' \
		'zero: "e1 / (e1 - e1)"' 'fact: "#num_moons"'
	expect_status 0 on plain pcapture -M all -- true
	expect_grep 'broken: column 9 of its formula: expected .\).; it is left out' err
	expect_grep 'lacking: e0: no such event' err
	expect_grep 'loop: loop: ' err
	expect_grep 'fact: #num_moons is not known' err
	expect_eq "$(field metric name out) $(counted zero reason out)" 'fine its divisor counted nothing'
	expect_status 125 on plain pcapture -M lacking -- true
	expect_status 125 on plain pcapture -M fien -- true
	expect_grep 'no such metric or group.*the nearest: fine' err
}

test_the_gate_knows_which_way_is_better() {
	local side
	for side in base:e3 target:e2; do
		table "ipc: \"${side#*:} / e1\"" "misses: \"${side#*:} / e1\""
		on plain pcapture -r 4 -M ipc,misses -- true | grep -v ^count >"${side%:*}"
	done
	expect_status 1 presult regression -f tsv base target
	expect_grep '^regression.*ipc' out
	expect_grep '^improvement.*misses' out
	on plain pcapture -M ipc:lower -- true | expect_grep better=lower /dev/stdin
}

test_counting_shows_instructions_per_cycle() {
	on plain pcapture --count -- "$FIXTURE/migrate" 5 | presult report >out
	expect_grep '^ipc +(2|2.00.|1.99.) instructions per cycle' out
}

test_metrics_are_listed_and_described() {
	table 'share: "e2 / e1 if #smt_on | 1 else e3", "BriefDescription": "A share."'
	expect_eq "$(pevents -q --list toy)" $'share\tmetric\tA share. [All;Toy]'
	on plain pevents --describe toy >out
	expect_grep '^  formula +e2 / e1 if' out
	expect_grep '^  events +e2 e1$' out
	expect_status 1 pevents share
	expect_grep 'pcapture -M' err
}

test_every_formula_of_the_vendors_is_understood() {
	local cpu events=$SHARED/data/events
	need_shared data/events/linux
	for cpu in GenuineIntel-6-55-4 GenuineIntel-6-97-2 AuthenticAMD-23-31-0 0x00000000410fd0c0; do
		set -- pevents -q --tables "$events/linux" --cpuid $cpu
		"$@" --list | awk -F '\t' '$2 == "metric" { print $1 }' | xargs "$@" --describe >>pages
	done
	expect_between 600 "$(grep -c '^  formula' pages)" 1e4
	refute_grep 'of its formula|than the limit' pages
}

run_tests
