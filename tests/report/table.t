#!/usr/bin/env bash
# presult report: the table, its views and filters, counters, and what it says of its data.
. tests/harness/test.sh
. tests/report/lib.sh

setup() { profile >in; }

# rows OPTION...: of the usual profile.
rows() { presult report -f tsv "$@" "$FIXTURE/in" | columns name self total; }

# flaw NAME FILE: its percentage and remedy.
flaw() { presult report -f tsv --section quality "$2" | sed -n "s/^$1\t//p" | tr '\t' ' '; }

test_the_report_for_people() {
	expect_status 0 presult report "$FIXTURE/in"
	diff - out <<-'EOF'
		app mode=fast: 100 samples of cpu-clock, 100 ms

		  Self    Total  Samples   Time  Function  Library
		50.00%   70.00%       50  50 ms  parse     app
		30.00%   30.00%       30  30 ms  memcpy    libc.so.6
		15.00%   25.00%       15  15 ms  walk      app
		 5.00%  100.00%        5   5 ms  main      app

		Metric      Value
		user-time  100 ms

		Data quality: 0.0% of samples lost, 0.0% of stacks cut short, 0.0% unnamed, 0.0% of CPU time not sampled.
	EOF
	expect_eq "$(<err)" ''
}

test_sort_and_limit() {
	expect_eq "$(rows --sort total -l 2)" 'main 5.00 100.00|parse 50.00 70.00'
	presult report -l 1 "$FIXTURE/in" >out
	expect_grep '^3 more, with 50.00% self' out
	for i in {1..30}; do samples 1 "f$i"; done >many
	expect_eq "$(presult report many | grep -c ' app$')" 25
	expect_eq "$(presult report -l 0 many | grep -c ' app$')" 30
	expect_eq "$(presult report -f tsv many | grep -c 'app$')" 30
}

test_by_library_line_and_thread() {
	expect_eq "$(rows --by sym)" "$(rows)"
	expect_eq "$(rows --by dso)" 'app 70.00 100.00|libc.so.6 30.00 30.00'
	expect_eq "$(presult report -f tsv --by line -l 2 "$FIXTURE/in" | columns name sym self)" \
		'parse.c:10 parse 50.00|memcpy.S:5 memcpy 30.00'
	expect_eq "$(presult report -f tsv --by tid "$FIXTURE/in" | columns name comm self)" \
		'7 app 75.00|8 worker 25.00'
}

test_by_host_and_configuration() {
	{ printf 'run\thost=two\tconfig.mode=slow\n' && samples 300 main && echo end; } >two
	expect_eq "$(rows --by host two)" 'two 75.00 75.00|one 25.00 25.00'
	expect_eq "$(rows --by config.mode two)" 'slow 75.00 75.00|fast 25.00 25.00'
	expect_eq "$(rows --where host=two two)" 'main 100.00 100.00'
	expect_eq "$(rows --where config.mode=fast two)" "$(rows)"
	presult report "$FIXTURE/in" two >out
	expect_grep '^400 samples of cpu-clock, 400 ms, in 2 runs on 2 hosts' out
}

test_a_key_that_nothing_has_is_pointed_out() {
	expect_status 2 presult report --by colour "$FIXTURE/in"
	expect_grep "no field 'colour'" err
	presult report --by config.colour "$FIXTURE/in" >out
	expect_grep "no sample or run has a field 'config.colour'" out
	samples 1 main | presult report --by line >out
	expect_grep 'use pbuildid --lines' out
}

test_callers_and_callees() {
	expect_eq "$(rows --callers memcpy)" 'parse 20.00 20.00|walk 10.00 10.00'
	expect_eq "$(rows --callers main)" '[root] 5.00 100.00'
	expect_eq "$(rows --callers walk)" 'main 0.00 25.00|walk 15.00 15.00'
	expect_eq "$(rows --callees main)" 'parse 50.00 70.00|walk 0.00 25.00|[self] 5.00 5.00'
	expect_eq "$(presult report -f folded --callers memcpy "$FIXTURE/in")" \
		$'memcpy;parse;main 20\nmemcpy;walk;main 10'
	expect_status 1 presult report --callers mem "$FIXTURE/in"
	expect_grep "no stack has a function called 'mem'; try memcpy" err
	expect_status 2 presult report --callers main --by dso "$FIXTURE/in"
}

test_focus_and_ignore() {
	expect_eq "$(rows --focus '^wa')" 'walk 60.00 100.00|memcpy 40.00 40.00|main 0.00 100.00'
	expect_eq "$(rows --ignore 'parse|walk')" 'main 100.00 100.00'
	expect_eq "$(rows --focus walk --ignore memcpy)" 'walk 100.00 100.00|main 0.00 100.00'
	presult report --focus walk "$FIXTURE/in" >out
	expect_grep '25 samples \(selected from 100\)' out
	expect_status 1 presult report --focus nowhere "$FIXTURE/in"
	expect_grep 'no sample matches' err
	expect_status 2 presult report --focus '(' "$FIXTURE/in"
	expect_grep 'not a regular expression' err
}

test_time() {
	expect_eq "$(rows --time ..51000000)" 'parse 100.00 100.00|main 0.00 100.00'
	expect_eq "$(rows --time 70ms..75ms)" 'main 100.00 100.00'
	expect_eq "$(rows --time 0.075..)" "$(rows --focus walk)"
	expect_status 1 presult report --time 1s.. "$FIXTURE/in"
}

test_where() {
	expect_eq "$(rows --where tid=8)" "$(rows --focus walk)"
	expect_eq "$(rows --where tid=7 --where tid=8)" "$(rows)"
	expect_eq "$(rows --where tid=8 --where dsos=libc.so.6 -l 1)" 'memcpy 100.00 100.00'
	presult report --where comm=worker "$FIXTURE/in" >out
	expect_grep '^user-time' out
	expect_status 1 presult report --where host=three "$FIXTURE/in"
	expect_status 2 presult report --where tid "$FIXTURE/in"
}

test_samples_weigh_their_periods() {
	{ samples 1 rare event=cycles period=900 && samples 4 often event=cycles period=25; } >in
	expect_eq "$(presult report -f tsv in | columns name self period)" 'rare 90.00 900|often 10.00 100'
	expect_eq "$(presult report -f tsv --weight samples in | columns name self)" 'often 80.00|rare 20.00'
	expect_eq "$(presult report -f folded in)" $'app;often 4\napp;rare 1'
	expect_eq "$(presult report -f folded --weight period in)" $'app;often 100\napp;rare 900'
}

test_different_events_are_never_added() {
	{ samples 1 touch event=page-faults period=1 && samples 9 spin event=cycles:u period=5; } >in
	expect_status 0 presult report -f tsv in
	expect_eq "$(columns name self <out)" 'touch 100.00'
	expect_grep 'samples of cycles:u are left out; choose with --event' err
	expect_eq "$(presult report -f folded --event cycles in)" 'app;spin 9'
	expect_status 1 presult report --event branches in
	expect_grep "'branches' was not sampled; try page-faults, cycles:u" err
}

test_the_order_of_samples_does_not_matter() {
	local format view now=200000000
	{ grep ^sample "$FIXTURE/in" && samples 3 'main;touch' event=page-faults; } >ordered
	shuf --random-source="$BUILD/bin/presult" ordered >shuffled
	tac ordered | pdecode -b >reversed
	for format in text tsv json markdown svg folded pprof; do
		for view in --by={sym,dso,line,tid} --callers=memcpy --time=20ms..80ms; do
			presult report -q -f $format "$view" ordered >want
			presult report -q -f $format "$view" shuffled | cmp - want
			presult report -q -f $format "$view" reversed | cmp - want
		done
	done
}

test_a_random_profile_against_awk() {
	awk 'BEGIN {
		srand(1)
		for (n = 0; n < 5000; n++) {
			frames = "main"
			while (rand() < 0.8)
				frames = frames ";f" int(rand() * rand() * 40)
			printf "sample\tperiod=%d\tframes=%s\n", 1 + rand() * 1000, frames
		}
	}' >in
	awk -F '[\t=]' '{
		self[f[n = split($5, f, ";")]] += $3
		for (i = 1; i <= n; i++)
			if (seen[f[i]] != NR) { seen[f[i]] = NR; total[f[i]] += $3 }
	} END { for (name in total) print name, self[name] + 0, total[name] }' in | sort >want
	presult report -f tsv in | columns name period total_period | tr '|' '\n' | sort | diff - want
}

test_waits_are_charged_to_who_entered_the_kernel() {
	local kernel='dsos=app;app;[kernel.kallsyms];[kernel.kallsyms]'
	{
		samples 10 'main;nap;sys_nanosleep;schedule' "$kernel" event=off-cpu period=50000000 state=blocked
		samples 25 'main;spin;irq;schedule' "$kernel" event=off-cpu period=5000000 state=preempted
	} >in
	presult report in >out
	expect_grep '^35 samples of off-cpu, 625 ms \(80.0% blocked, 20.0% preempted\)' out
	expect_grep '^80.00% +80.00% +10 +500 ms +500 ms +nap ' out
	expect_eq "$(presult report -f tsv --by state in | columns name self)" 'blocked 80.00|preempted 20.00'
	expect_eq "$(presult report -f folded --where state=blocked in)" \
		'app;main;nap;sys_nanosleep;schedule 500000000'
	printf 'sample\tevent=off-cpu\tperiod=5\tstate=preempted\n' | tee -a in >bare
	expect_grep 'new threads' <(flaw unnamed in)
	expect_grep 'capture as root' <(flaw unnamed bare)
}

test_a_metric_typed_by_hand() {
	expect_eq "$(printf 'metric\tname=size\tvalue=812\n' | presult report | xargs)" 'Metric Value size 812'
	expect_eq "$(printf '\xef\xbb\xbf# sizes\r\n\r\nmetric\tvalue=812\tname=size\r\n' |
		presult report -f tsv | columns name value)" 'size 812'
	printf '\nmetric\tname=size\tvalue=1\tbetter=more\n' >in
	expect_status 2 presult report in
	expect_grep "in: line 2: .*better is 'lower' or 'higher'" err
}

test_repetitions_in_mixed_units() {
	printf 'run\nmetric\tname=t\tvalue=%s\tunit=%s\nend\n' 1 s 2000 ms 6e6 us >in
	expect_eq "$(presult report -f tsv in | columns value unit runs mean deviation min max)" \
		'2 s 3 3 88.19 1 6'
	printf 'metric\tname=t\tvalue=1\tunit=MiB\n' >>in
	expect_status 2 presult report in
	expect_grep "'t' is given in 's' and in 'MiB'" err
}

test_counters_are_scaled_summed_or_absent() {
	records >in <<-'EOF'
		event  name=energy  scale=0.5  unit=Joules
		count  event=energy  value=10
		count  event=cycles  value=100  enabled=40  running=10
		count  event=misses  enabled=40  running=0
		count  event=instructions  value=3  tid=1
		count  event=instructions  value=4  tid=2
	EOF
	expect_eq "$(presult report -f tsv in | columns name value)" \
		'energy 5|cycles 400|misses -|instructions 7|ipc 0.0175'
	presult report in >out
	expect_grep '^cycles .* scaled up from 25.0% of the time' out
	expect_grep '^misses .* not counted: never scheduled' out
	presult report -f tsv --by tid in | columns group name value >out
	expect_grep '1 instructions 3\|2 instructions 4' out
}

test_lost_cut_short_and_unnamed() {
	{
		printf 'run\nlost\tcount=25\n'
		samples 60 main
		samples 10 deep truncated=1
		samples 30 'main;libz.so.1+0x1f00' 'dsos=app;libz.so.1'
		printf 'end\tlost=25\n'
	} >in
	expect_eq "$(flaw lost in)" '20.00 sample less often (pcapture -F), or use -g fp'
	expect_eq "$(flaw cut-short in)" '10.00 '
	expect_grep '^30.00 mostly in libz.so.1: install its debug symbols' <(flaw unnamed in)
	expect_eq "$(flaw uncovered in)" '- '
	printf 'sample\tip=0x1234\n' >raw
	expect_eq "$(flaw unnamed raw)" '100.00 pipe the stream through pbuildid'
}

test_remedy_for_cut_stacks_is_that_of_their_main_cause() {
	samples 5 deep $'truncated=1\tcut=stack-size' >in
	expect_grep 'raise pcapture --stack-size' <(flaw cut-short in)
	samples 15 'kernel;leaf' $'dsos=libasm.so;app\ttruncated=1\tcut=no-cfi' >>in
	expect_grep '^100.00 code in libasm.so has no unwinding tables' <(flaw cut-short in)
	samples 30 deep $'truncated=1\tcut=copy-limit' >>in
	flaw cut-short in >out
	expect_grep no-omit-frame-pointer out
	refute_grep stack-size out
}

test_cpu_time_that_no_sample_covers() {
	sed 's/value=100000000/value=400000000/' "$FIXTURE/in" >short
	expect_eq "$(flaw uncovered short)" '75.00 '
	records <<<'unsampled  event=cpu-clock  period=290000000  duration=290000000  comm=cc  reason=short' >gap
	sed '/^count/r gap' short >told
	expect_grep '^75.00 mostly in processes or threads shorter than one period' <(flaw uncovered told)
	expect_grep '^cc;\[unsampled\] 290$' <(presult report -q -f folded told)
	sed -e 's/freq=1000/&\tmodifiers=u/' -e '/^end/i count\tevent=system-time\tvalue=100000000' \
		"$FIXTURE/in" >kernel
	expect_grep '^50.00 the kernel was left out' <(flaw uncovered kernel)
}

test_every_format_tells_of_a_flaw() {
	local format
	sed 's/^end/&\tlost=100/' "$FIXTURE/in" >in
	for format in text markdown json svg; do
		expect_grep '50.0% of samples lost' <(presult report -q -f $format in)
	done
	for format in tsv folded pprof trace; do
		expect_status 0 presult report -f $format in
		expect_grep '50.0% of samples lost' err
		expect_status 0 presult report -q -f $format in
		expect_eq "$(<err)" ''
	done
}

test_a_cut_or_failed_run_is_named_and_sinks_no_other() {
	{ printf 'run\thost=two\n' && samples 100 other; } >short
	expect_status 2 presult report --by host short "$FIXTURE/in"
	expect_grep '^50.00% .* one$' out
	expect_grep 'the run on two was cut' out
	sed 's/status=0/status=3/' "$FIXTURE/in" | presult report >out
	expect_grep 'the run of app mode=fast on one failed: exit status 3' out
}

test_roles_are_not_added_without_a_word() {
	sed 's/^run/&\trole=base/' "$FIXTURE/in" >in
	sed 's/^run/&\trole=target/' "$FIXTURE/in" >>in
	expect_grep 'the base and the target are added up' <(presult report in)
	presult report --where role=target in >out
	refute_grep 'added up' out
}

test_the_deepest_stack() {
	local format
	printf 'sample\tframes=%s\n' "$(seq -s ';' 65536)" >deep
	for format in text folded pprof trace svg; do
		presult report -f $format deep >out
	done
	expect_between 1 "$(wc -c <out)" 3000000
	expect_grep 'frames above the first 4096 are not drawn' out
	printf 'sample\tframes=%s\n' "$(seq -s ';' 65537)" >deeper
	expect_status 2 presult report deeper
	expect_grep 'deeper: line 1: a stack is deeper than the limit of 65536 frames' err
}

test_memory_follows_the_distinct_stacks() {
	[[ ! $SANITIZED ]] || skip 'ASan needs address space'
	awk 'BEGIN { for (i = 1; i <= 1500000; i++) print "sample\ttime=" i "\tcomm=a\tsym=f" i % 2 }' |
		(ulimit -d 16384 && presult report -f folded) >out
	expect_eq "$(<out)" $'a;f0 750000\na;f1 750000'
}

test_colour_is_for_a_terminal() {
	need script
	expect_grep $'\e\\[1m' <(on_terminal "presult report $FIXTURE/in")
	NO_COLOR=1 on_terminal "presult report $FIXTURE/in" >out
	refute_grep $'\e' out
}

test_wide_characters_keep_columns_aligned() {
	printf 'metric\tname=%s\tvalue=1\n' 起動時間 eight-ch | presult report >table
	expect_eq "$(tail -n 2 table | sort)" $'eight-ch      1\n起動時間      1'
}

test_the_advice_fits_the_stream() {
	samples 3 main >in
	printf 'sample\tevent=cpu-clock\tperiod=1000000\tstack=0x1;0x2\ttruncated=1\tcut=no-code\n' >>in
	samples 1 'main;read' event=context-switches >>in
	presult report in >out
	expect_grep 'cut short; pipe the stream through pbuildid' out
	expect_grep 'left out; .*pctxsw --off-cpu' out
	expect_status 0 presult report --section tests in
	expect_eq "$(<out)" 'There are no tests in these results.'
	refute_grep 'left out' err
	{ samples 1 main period=1000000000 && samples 1 app+0x10 period=1; } | presult report >out
	expect_grep '<0.1% unnamed' out
	refute_grep 'debug symbols' out
}

test_what_would_be_ignored_is_refused() {
	for options in '-o out.png' '-f svg --section metrics' '--source-dir .' \
		'-f html --embed-source --source-dir nowhere'; do
		# shellcheck disable=SC2086
		expect_status 2 presult report $options "$FIXTURE/in"
	done
	presult report -f tsv -o out.csv "$FIXTURE/in"
	expect_status 1 presult report --callers pars "$FIXTURE/in"
	expect_eq "$(<out)" ''
}

test_exact_counts_are_shown_as_counts() {
	samples 2 'main;parse' event=sim-instructions period=600 | presult report >out
	expect_grep '^1200 sim-instructions$' out
	expect_grep 'Total +Count +Function' out
	expect_grep ' 1200  parse' out
}

test_a_column_of_long_labels_lines_up_with_its_title() {
	printf 'run\tname=%090d\nmetric\tname=size\tvalue=1\nend\n' 1 2 | presult report >out
	expect_eq "$(awk '{ print length }' out | uniq)" 105
}

test_a_trace_and_timed_calls_are_not_left_out_in_silence() {
	records >in <<-'EOF'
		aux  cpu=0  data=AAAA
		call  time=1  tid=1  tsym=f
		call  time=2  tid=1  tsym=g
		return  time=3  tid=1
		return  time=4  tid=1
	EOF
	presult report --limit 1 in >out
	expect_grep '^1 more; --limit 0' out
	expect_grep 'trace is left out; put pdecode' out
	expect_status 1 pdecode --annotate f in
	expect_grep 'trace is left out; put pdecode' err
}

run_tests
