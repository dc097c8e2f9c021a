#!/usr/bin/env bash
# presult regression on metrics and profiles: verdicts, options, formats and exit statuses.
. tests/harness/test.sh
. tests/gate/lib.sh

# profiles ROLE PROGRAM CHECKSUM: a dozen runs, with about that many samples in that function.
profiles() {
	local rep in="dsos=$2;$2;$2"
	for rep in {1..12}; do
		printf 'run\tname=app\trep=%d\trole=%s\n' "$rep" "$1"
		samples $((20 + rep % 3)) 'main;parse' "$in"
		samples 10 'main;parse;checksum' "$in"
		samples $(($3 + rep % 2)) 'main;process;checksum' "$in"
		samples 10 'main;process;memcpy' "dsos=$2;$2;libc.so.6"
		printf 'count\tevent=wall-time\tvalue=%d\nend\n' $(((40 + $3) * 1000000 + rep * 1000))
	done
}

setup() {
	profiles base old 10 >./base
	profiles target new 20 >./target
	cat base target >both
}

test_the_report_for_people() {
	expect_status 1 presult regression "$FIXTURE/both"
	diff - out <<-'EOF'
		Metrics of app: medians of 12 pairs

		Verdict     Metric         Base    Target  Change          Interval
		regression  wall-time  50.01 ms  60.01 ms  +20.0%  +20.0% to +20.0%

		Functions that changed: self cpu-clock per run

		Verdict     Function      Base    Target  Change          Interval  Library
		regression  checksum  20.50 ms  30.50 ms  +48.8%  +46.3% to +51.3%  new

		10 ms more per run in main > process > checksum

		With their callees: total cpu-clock per run

		Verdict     Function      Base    Target  Change          Interval  Library
		regression  process   20.50 ms  30.50 ms  +48.8%  +46.0% to +51.5%  new

		Failed: 1 regression (threshold 2%, confidence 99%)

		It would have caught a slowdown of 2% in wall-time.
	EOF
	expect_eq "$(<err)" ''
}

test_tsv_has_the_worst_first_within_a_kind() {
	expect_status 1 presult regression -f tsv "$FIXTURE/base" "$FIXTURE/target"
	expect_eq "$(head -n 2 out | xargs)" \
		'verdict kind config name base target change low high regression metric app wall-time 50006500 60006500 20.00 20.00 20.00'
	expect_eq "$(columns kind name verdict <out | tr '|' '\n' | grep function | xargs)" \
		'function checksum regression function memcpy unchanged function parse unchanged'
	presult regression --exit-zero -f tsv <"$FIXTURE/both" | cmp - out
}

test_json_and_markdown() {
	need jq
	expect_status 1 presult regression -o r.json "$FIXTURE/both"
	expect_grep 'Failed: 1 regression' err
	expect_eq "$(jq -c '[.gate, (.rows[:2][] | [.name, .unit, .paired, .fails, .path])]' r.json)" \
		'["failed",["wall-time","ns",true,true,""],["checksum","ns",true,false,"main > process > checksum"]]'
	expect_status 1 presult regression -o r.md "$FIXTURE/both"
	expect_grep '^### Failed: 1 regression' <(head -n 1 r.md)
	expect_grep '^\| regression \| checksum \| 20.50 ms \| 30.50 ms \| \+48.8% ' r.md
}

test_differential_flame_graph() {
	need xmllint
	fill() { xpath "string((//g[@data-name=\"$1\"])[last()]/rect/@fill)" f.svg; }
	expect_status 1 presult regression -o f.svg "$FIXTURE/both"
	expect_grep '^hsl\(2,' <(fill checksum)
	expect_grep '^hsl\(2,' <(fill process)
	expect_eq "$(fill parse)$(fill memcpy)" '#dcdcdc#dcdcdc'
	expect_eq "$(xpath 'string((//g[@data-name="checksum"])[1]/rect/@fill)' f.svg)" '#dcdcdc'
	expect_grep 'checksum \(new, 20.50 ms, 33.33%; \+95.2% from the base' f.svg
	expect_status 0 presult regression -o f.svg "$FIXTURE/target" "$FIXTURE/base"
	expect_grep '^hsl\(215,' <(fill checksum)
	expect_status 2 presult regression -f svg <(size 1) <(size 1)
	expect_grep 'needs samples on both sides' err
}

test_regression_improvement_and_unchanged() {
	expect_eq "$(judged 1 <(pairs 10 100 110))" 'regression 10.00'
	expect_eq "$(judged 0 <(pairs 10 100 90))" 'improvement -10.00'
	expect_eq "$(judged 0 <(pairs 10 100 101))" 'unchanged 1.00'
	expect_eq "$(judged 0 - < <(pairs 10 100 100))" 'unchanged 0.00'
	expect_eq "$(judged 0 --threshold 15% <(pairs 10 100 110))" 'unchanged 10.00'
	expect_eq "$(judged 0 --exit-zero <(pairs 10 100 110))" 'regression 10.00'
}

test_higher_is_better() {
	local rate='name=rate  unit=MB/s  better=higher'
	expect_eq "$(judged 1 <(pairs 10 100 90 "$rate"))" 'regression -10.00'
	expect_eq "$(judged 0 <(pairs 10 100 110 "$rate"))" 'improvement 10.00'
	expect_eq "$(judged 1 <(size 100 better=higher) <(size 90 better=higher))" 'regression -10.00'
}

test_units_are_converted() {
	expect_eq "$(judged 1 <(timings 10 1 'name=t  unit=s') <(timings 10 1500 'name=t  unit=ms'))" \
		'regression 50.00'
	expect_eq "$(judged 0 <(timings 10 2 'name=r  unit=ops/ms') <(timings 10 2000 'name=r  unit=ops/s'))" \
		'unchanged 0.00'
	expect_eq "$(judged 0 <(size 1 unit=MiB) <(size 1024 unit=KiB))" 'unchanged 0.00'
	expect_eq "$(columns base target <out)" '1 1'
	expect_status 2 presult regression <(size 1 unit=MiB) <(size 9 unit=pages)
	expect_grep "^inconclusive .*'pages' does not convert to 'MiB'" out
}

test_a_single_exact_value_needs_only_the_threshold() {
	expect_eq "$(judged 1 <(size 100) <(size 103))" 'regression 3.00'
	expect_eq "$(judged 0 <(size 100) <(size 102))" 'unchanged 2.00'
	expect_eq "$(judged 1 --threshold 0 <(size 1000) <(size 1001))" 'regression 0.10'
	expect_eq "$(judged 1 <(size 0) <(size 1))" 'regression -'
	expect_eq "$(judged 0 <(size 0) <(size 0))" 'unchanged 0.00'
	expect_eq "$(judged 1 <(size -100) <(size -50))" 'regression 50.00'
}

test_a_threshold_for_each_metric() {
	printf 'metric\tname=%s\tvalue=%s\n' text 100 n=10 100 >base
	printf 'metric\tname=%s\tvalue=%s\n' text 101 n=10 108 >target
	expect_status 0 presult regression --threshold 'n=10=10%' base target
	expect_eq "$(judged 1 --threshold 10 --threshold 't*=0.5' base target)" 'regression 1.00|unchanged 8.00'
	expect_status 0 presult regression --threshold '*=0' --threshold '*=9' base target
	expect_status 2 presult regression --threshold txet=1 base target
	expect_grep "'txet' matches no metric" err
}

test_ceilings() {
	size 2100 unit=KiB >big
	expect_eq "$(judged 1 --max size=2MiB big big)" 'regression 2.54|unchanged 0.00'
	expect_eq "$(judged 1 --max size=2MiB big)" 'regression 2.54'
	expect_eq "$(judged 0 --max size=2100 big)" 'unchanged 0.00'
	expect_eq "$(judged 1 --max size=1KiB <(size 2048))" 'regression 100.00'
	expect_status 1 presult regression --max 'app/time=0.1s' <(pairs 9 50 101)
	expect_grep '^regression +time +100 ms +100.9 ms +\+0.94%$' out
	for mistake in size=2s szie=2MiB size size=MiB; do
		expect_status 2 presult regression --max $mistake big big
	done
}

test_many_benchmarks_have_a_geometric_mean() {
	need jq
	{ pairs 5 1 4 '' name=a && pairs 5 100 100 '' name=b; } >in
	expect_status 1 presult regression -f json in
	expect_eq "$(jq -c '.geomeans[] | [.name, .benchmarks, .change + 0]' out)" '["time",2,100]'
	expect_status 1 presult regression in
	expect_grep '^time +2 .* \+100.0%$' out
}

test_a_scaled_count_and_a_gain_too_good_to_be_true_are_pointed_out() {
	counted() { printf 'count\tevent=cycles\tvalue=%d\tenabled=100\trunning=%d\n' "$@"; }
	expect_status 0 presult regression <(counted 1000 100) <(counted 250 25)
	expect_grep 'scaled up from 25.0% of the time' out
	expect_status 0 presult regression <(pairs 5 100 1)
	expect_grep '^improvement .* suspiciously fast' out
}

test_different_commands_under_one_default_name_are_kept_apart() {
	spin() { timings 10 "$2" '' "name=spin  cmd=$1"; }
	{ spin './spin small' 10 && spin './spin large' 600; } >base
	{ spin '/new/spin large' 600 && spin '/new/spin small' 20; } >target
	expect_status 1 presult regression -f tsv base target
	expect_eq "$(columns verdict config <out)" 'regression spin (/new/spin small)|unchanged spin (/new/spin large)'
	expect_eq "$(presult report -f tsv base | columns config runs)" 'spin (./spin small) 10|spin (./spin large) 10'
	expect_eq "$(judged 1 base <(spin './spin large' 600))" 'config-missing -|unchanged 0.00'
	expect_eq "$(judged 0 <(spin /1/spin 10 && spin /2/spin 10) <(spin /3/spin 10))" 'unchanged 0.00'
	expect_eq "$(judged 0 <(sed s/=spin/=mine/ base) <(sed s/=spin/=mine/ base))" 'inconclusive 0.00'
}

test_runs_pair_on_name_and_configuration_alone() {
	{
		timings 10 100 '' 'name=a  config.x=1  config.y=2  host=one  commit=aa  cmd=/a'
		timings 10 500 '' 'name=a  config.x=2  config.y=2'
		timings 10 100 '' name=gone
	} >base
	{
		timings 10 100 '' name=fresh
		timings 10 500 '' 'name=a  config.x=2  config.y=2'
		timings 10 150 '' 'name=a  config.y=2  config.x=1  host=two  commit=bb  cmd=/b'
	} >target
	expect_status 1 presult regression -f tsv base target
	expect_eq "$(columns verdict config <out)" \
		'regression a x=1 y=2|config-missing gone|config-new fresh|unchanged a x=2 y=2'
	expect_eq "$(judged 0 --where config.x=2 base target)" 'unchanged 0.00'
	expect_status 1 presult regression --fail-on config-missing base target
	expect_status 0 presult regression --fail-on missing,skipped base target
}

test_gate_chooses_the_metrics_that_count() {
	printf 'metric\tname=%s\tvalue=%s\n' text 100 data 100 bss 5 >base
	printf 'metric\tname=%s\tvalue=%s\n' text 100 data 200 stack 5 >target
	expect_eq "$(judged 1 base target)" 'regression 100.00|missing -|new -|unchanged 0.00'
	expect_status 0 presult regression --gate 't*' base target
	expect_grep '^regression .* outside --gate' out
	expect_status 1 presult regression --gate text --gate 'b??' base target
	expect_status 2 presult regression --gate txet base target
	expect_grep 'matches no metric' err
	expect_status 1 presult regression --gate 'app/ti*' <(timings 10 1) <(timings 10 2)
}

# cpu_times ROLE USER SYSTEM: in milliseconds.
cpu_times() {
	for rep in {1..12}; do
		printf 'run\trep=%d\trole=%s\n' "$rep" "$1"
		printf 'count\tevent=%s\tvalue=%d\n' user-time $(($2 * 1000000)) system-time $(($3 * 1000000))
		echo end
	done
}

test_a_little_system_time_is_judged_beside_all_cpu_time() {
	expect_eq "$(judged 0 <(cpu_times base 1000 8 && cpu_times target 1000 16))" 'unchanged 100.00|unchanged 0.00'
	expect_eq "$(judged 0 <(cpu_times base 1000 0 && cpu_times target 1000 4))" 'unchanged 0.40|unchanged 0.00'
	expect_eq "$(judged 1 <(cpu_times base 1000 0 && cpu_times target 1000 40))" 'regression 4.00|unchanged 0.00'
	expect_eq "$(judged 1 <(cpu_times base 1000 8 && cpu_times target 1000 40))" 'regression 400.00|unchanged 0.00'
}

# blamed ARGUMENT...: the functions that regressed.
blamed() {
	presult regression --exit-zero -f tsv "$@" | awk -F '\t' '$1 $2 == "regressionfunction" { print $4 }' | xargs
}

test_functions_explain_and_never_fail_the_gate() {
	grep -v ^count "$FIXTURE/both" >in
	expect_status 2 presult regression -o r.txt in
	expect_grep '^regression +checksum' r.txt
	expect_grep 'the gate could not have failed' err
	expect_status 0 presult regression --exit-zero in
}

test_functions_pair_on_library_and_name() {
	sed 's/libc.so.6/libc.so.7/; s/parse/parse.constprop.3/' "$FIXTURE/target" >rebuilt
	expect_eq "$(blamed "$FIXTURE/base" rebuilt)" checksum
	sed 's/libc.so.6/libfast.so.1/' "$FIXTURE/target" >moved
	expect_eq "$(presult regression -f tsv "$FIXTURE/base" moved | grep -c 'function.*memcpy')" 2
}

test_a_rename_or_an_inlining_is_no_regression() {
	local edit
	for edit in s/memcpy/copy/ s/parse/read/ 's/process;memcpy/process/' 's/main;parse\t/main;parse;lex\t/'; do
		expect_status 1 presult regression -f tsv "$FIXTURE/base" <(sed -E "$edit; /libc/! s/dsos=[^\t]*/dso=new/" "$FIXTURE/target")
		expect_eq "$(grep '^regression\|^improvement' out | cut -f 4 | xargs)" 'wall-time checksum checksum process main'
	done
}

test_a_function_that_is_renamed_and_slower_is_named() {
	expect_eq "$(blamed "$FIXTURE/base" <(sed 's/process;checksum/process;crc/' "$FIXTURE/target"))" crc
}

test_one_simulated_pair_names_the_function() {
	simulated() {
		printf 'run\tname=app\trep=1\trole=%s\n' "$1"
		samples 1 'main;large' event=sim-instructions period=997000
		samples 1 'main;small' event=sim-instructions "period=$2"
		printf 'count\tevent=sim-instructions\tvalue=%d\nend\n' $((997000 + $2))
	}
	expect_status 1 presult regression --threshold 0.2% <(simulated base 3000 && simulated target 8000)
	expect_grep '^regression +sim-instructions .* \+0.50% +exact$' out
	expect_grep '^5000 more per run in main > small$' out
}

test_filters_narrow_the_functions() {
	expect_eq "$(blamed --focus process "$FIXTURE/both")" checksum
	expect_eq "$(blamed --ignore process "$FIXTURE/both")" ''
	expect_eq "$(blamed --time ..25ms "$FIXTURE/both")" ''
	expect_eq "$(blamed --where frames=parse "$FIXTURE/both")" ''
	expect_eq "$(blamed --event cpu-clock "$FIXTURE/both")" checksum
	expect_status 2 presult regression --event cycles "$FIXTURE/both"
}

test_each_configuration_has_its_own_functions() {
	sed 's/name=app/name=other/; s/role=base/role=target/' "$FIXTURE/base" >steady
	sed 's/role=target/role=base/' steady | cat - steady "$FIXTURE/both" >in
	expect_status 1 presult regression -f tsv in
	expect_eq "$(grep 'function.*checksum' out | cut -f 1,3 | xargs)" 'regression app unchanged other'
	expect_status 1 presult regression -f svg in
	expect_grep 'data-name="other"' out
}

test_benchmarks_of_different_programs_are_drawn_together() {
	{ profiles base tool 10 && profiles target tool 10; } | sed 's/name=app/name=other/' >steady
	cat "$FIXTURE/both" steady >in
	for format in svg html; do
		expect_status 1 presult regression -f $format in
		expect_grep '"other"' out
	done
	expect_status 1 presult regression --tree in
	expect_grep ' checksum' out
}

test_flaws_of_a_profile_are_passed_on() {
	sed 's/;memcpy/;libc.so.6+0x10/' "$FIXTURE/target" >stripped
	expect_status 1 presult regression "$FIXTURE/base" stripped
	expect_grep 'in the target, 16.3% unnamed; mostly in libc.so.6' out
}

test_different_events_are_never_compared() {
	sed 's/event=cpu-clock/event=cycles/' "$FIXTURE/target" >target
	expect_status 1 presult regression "$FIXTURE/base" target
	expect_grep 'functions are not compared: only the base has samples of cpu-clock' out
}

test_one_profile_a_side_is_tested_against_sampling_noise() {
	{ samples 1000 'main;a' && samples 1000 'main;b'; } >base
	{ samples 1060 'main;a' && samples 1300 'main;b'; } >target
	expect_eq "$(blamed base target)" b
}

test_waits_are_blamed_on_who_entered_the_kernel() {
	sed -E '/^sample/ s/(frames=[^\t]*)(\tdsos=[^\t]*)/\1;schedule\2;[kernel.kallsyms]\tstate=blocked/
		s/dsos=(...);...;...;\[(.*)/dsos=\1;\1;\1;[\2/; s/cpu-clock/off-cpu/' "$FIXTURE/both" >in
	expect_eq "$(blamed in)" checksum
	expect_grep 'in main > process > checksum$' <(presult regression in)
}

test_samples_cut_from_a_trace_are_exact() {
	traced() {
		printf 'event\tname=instructions\tperiod=1\n'
		samples 100 'main;a' event=instructions period=1
		samples "$1" 'main;b' event=instructions period=1
	}
	expect_status 1 presult regression -f tsv <(traced 100) <(traced 106)
	expect_grep '^regression instructions 3.00\|regression b 6.00\|unchanged a 0.00' \
		<(columns verdict name change <out)
}

test_no_baseline_is_trouble() {
	: >empty
	expect_status 2 presult regression --exit-zero "$FIXTURE/target"
	expect_grep 'no baseline' err
	expect_status 2 presult regression "$FIXTURE/base"
	expect_status 2 presult regression empty "$FIXTURE/target"
	expect_status 2 presult regression --partial "$FIXTURE/base" empty
	expect_status 2 presult regression absent "$FIXTURE/target"
	expect_status 2 presult regression --where name=other "$FIXTURE/both"
}

test_a_cut_or_a_failure_needs_partial() {
	head -n -1 "$FIXTURE/both" >short
	sed '$ s/$/\tstatus=1/' "$FIXTURE/both" >failed
	for file in short failed; do
		expect_status 2 presult regression --exit-zero $file
		expect_grep --partial err
		expect_status 1 presult regression --partial $file
		expect_grep 'medians of 11 pairs' out
	done
}

test_a_report_ranks_variants_against_the_best() {
	variant() { timings 8 "$2" "${3-}" "name=app  batch=b  config.threads=$1"; }
	{ variant 1 200 && variant 2 100 && variant 4 101 && timings 8 5 '' 'name=other  batch=b'; } >in
	expect_eq "$(presult report --section variants -f tsv in | columns rank config change verdict)" \
		'1 app threads=2 0.00 best|2 app threads=4 1.00 same|3 app threads=1 100.00 worse'
	expect_grep '^ +3 +app threads=1 .* \+100.0% to \+100.0% +worse$' <(presult report in)
	{ variant 1 5 'name=r  better=higher' && variant 2 10 'name=r  better=higher'; } >rates
	expect_eq "$(presult report --section variants -f tsv rates | columns config change)" \
		'app threads=2 0.00|app threads=1 -50.00'
}

test_mistakes() {
	for mistake in --confidence=0.99 --confidence=100 --threshold=-1 --threshold=x --fail-on=slow --format=pprof; do
		expect_status 2 presult regression $mistake "$FIXTURE/both"
	done
	expect_status 2 presult regression - -
	expect_status 2 presult regression a b c
}

test_a_real_slowdown() {
	need cc
	need_perf_events
	cc -O2 -g -o old "$HERE/workload.c"
	cc -O2 -g -DEXTRA=150 -o new "$HERE/workload.c"
	pcapture -q -r 16 --base './old 5000' -- ./new 5000 | pbuildid -q >runs
	expect_status 1 presult regression runs
	expect_grep 'more per run in main > process > checksum$' out
	expect_eq "$(blamed runs | cut -d ' ' -f 1)" checksum
}

test_a_huge_slowdown_and_a_tiny_gain_read_as_numbers() {
	pairs 1 100 99.99 'name=wall-time  unit=ns' >in
	expect_status 0 presult regression in
	expect_grep ' wall-time .* [+]0[.]0% ' out
	expect_grep 'slowdown of [0-9]{4,} times' out
}

test_a_narrow_terminal_breaks_no_word() {
	need script
	pairs 1 100 105 'name=wall-time  unit=ms' >in
	NO_COLOR=1 on_terminal 'stty cols 76; presult regression in' >out
	expect_grep '^  too few pairs' out
	NO_COLOR=1 on_terminal 'stty cols 40; presult regression in' >out
	expect_grep '^It would have caught a slowdown of [0-9.]+ .?$' out
}

test_a_mistyped_gate_among_others_is_pointed_out() {
	pairs 9 100 100 >in
	expect_status 0 presult regression --gate time --gate tiem in
	expect_grep "^- --gate 'tiem' matches no metric" out
}

test_the_start_of_a_thread_explains_nothing() {
	slower | sed 's/frames=main;checksum/frames=start_thread;work;checksum/' >in
	expect_status 1 presult regression in
	expect_grep '^regression +work ' out
	refute_grep '^regression +start_thread ' out
}

run_tests
