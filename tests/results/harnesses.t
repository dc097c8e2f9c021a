#!/usr/bin/env bash
# The files of other harnesses. Those of Catch2 and Criterion in data/ are what the real ones wrote.
. tests/results/lib.sh

# measured SOURCE: for each value, the run's name and configuration, the metric, the value and the unit.
measured() {
	presult cat "$1" | awk -F '\t' -v OFS='\t' '
		function get(key, i) {
			for (i = 2; i <= NF; i++)
				if (index($i, key "=") == 1)
					return substr($i, length(key) + 2)
		}
		$1 == "run" {
			run = get("name")
			for (i = 2; i <= NF; i++)
				if (sub(/^config\./, "", $i))
					run = run " " $i
		}
		$1 == "metric" || $1 == "count" {
			print run, get("name") get("event"), get("value") get("unit") (get("better") == "higher" ? " up" : "")
		}'
}

# batches SOURCE: those of its runs, numbered as they come.
batches() { presult cat "$1" | field run batch | awk '!n[$0] { n[$0] = ++count } { print n[$0] }' | xargs; }

test_jmh_has_a_batch_for_each_fork() {
	expect_lines measured "$DATA/jmh.json" <<-'EOF'
		calc.Sum.loop mode=thrpt size=10  score  100ops/ms up
		calc.Sum.loop mode=thrpt size=10  score  101ops/ms up
		calc.Sum.loop mode=thrpt size=10  score  99ops/ms up
		calc.Sum.loop mode=thrpt size=10  score  104ops/ms up
		calc.Sum.loop mode=thrpt size=10  gc.alloc.rate.norm  24B/op
		calc.Sum.café mode=sample threads=4  score  2.5us/op
	EOF
	expect_eq "$(batches "$DATA/jmh.json")" '1 1 2 2 3'
	sed 's/"score": 24.0/"score": 2400.0/' "$DATA/jmh.json" >worse
	expect_eq "$(verdicts "$DATA/jmh.json" worse | grep ^regression | cut -f 2)" gc.alloc.rate.norm
}

test_benchmarkdotnet() {
	expect_lines measured "$DATA/benchmarkdotnet.json" <<-'EOF'
		Calc.Sum.Loop(N: 10) job=LaunchCount=2  time  20ns
		Calc.Sum.Loop(N: 10) job=LaunchCount=2  time  22ns
		Calc.Sum.Loop(N: 10) job=LaunchCount=2  allocated  48B/op
		Calc.Sum.Brief  time  7.5ns
	EOF
	expect_eq "$(batches "$DATA/benchmarkdotnet.json")" '1 2 3'
}

test_hyperfine_2_pairs_with_1() {
	expect_eq "$(measured "$DATA/hyperfine-2.json" | xargs)" \
		'app wall-time 0.25second app max-rss 4096byte app wall-time 0.5second app max-rss 8192byte'
	echo '{"results": [{"command": "app", "times": [0.02, 0.02]}]}' >old
	expect_eq "$(verdicts old "$DATA/hyperfine-2.json" | grep ^regression | cut -f 2)" wall-time
}

test_credentials_in_commands_are_masked() {
	echo '{"results": [{"command": "a --token=hunter2 -j 7", "times": [1], "parameters": {"t": "hunter2", "j": "7"}}]}' >in1
	printf 'command,mean,stddev,median,user,system,parameter_t\na --token=hunter2,1,0,1,0,0,hunter2\n' >in2
	printf 'command,time\na --token=hunter2,1\n' >in3
	printf 'run\tname=a\tcmd=a --token=hunter2\nmetric\tname=m\tvalue=1\nend\n' >in4
	presult store -q --commit abc1234 -B main in? store
	git -C store grep -h ^run main >out
	expect_eq "$(grep -c 'token=REDACTED' out)" 4
	expect_grep 'config.j=7' out
	refute_grep hunter2 out
}

test_the_lists_of_other_services() {
	expect_eq "$(measured "$DATA/github-action.json" | xargs)" 'start café ms 12.5ms serve req/sec 900req/sec up'
	expect_eq "$(measured "$DATA/bencher.json" | xargs)" \
		'parse latency 88.5ns parse throughput 4000ops/s up binary file-size 812B'
	entry() { echo "{\"commit\": {\"id\": \"$1\"}, \"tool\": \"customBiggerIsBetter\", \"benches\": [{\"name\": \"a\", \"value\": $2}]}"; }
	echo "window.BENCHMARK_DATA = {\"entries\": {\"Suite\": [$(entry abc1111 900), $(entry abc2222 100)]}}" >data.js
	presult store -q -B main data.js store
	expect_status 1 presult regression-git store
}

test_cargo_and_criterion() {
	expect_eq "$(measured "$DATA/cargo.txt" | xargs)" 'tests::parse ns/iter 18794.12ns/iter tests::sum ns/iter 197ns/iter'
	expect_eq "$(measured "$DATA/criterion.txt" | cut -f 1 | paste -sd ,)" 'add,parse with a long name/eight'
	expect_eq "$(values "$DATA/criterion.txt")" "$(awk '/time: .*s\]/ { print $(NF - 3) + 0 }' "$DATA/criterion.txt" | xargs)"
	sed 's/adds ... ignored/adds ... FAILED/' "$DATA/cargo.txt" >failed
	expect_refusal "the run 'tests::adds' failed" presult regression "$DATA/cargo.txt" failed
	expect_eq "$(grep -v bench: failed | tests -)" $'tests::adds\tFAILED'
	expect_refusal 'cut short' presult cat <(head -n 4 "$DATA/cargo.txt")
	expect_eq "$(printf 'short\n  Instructions:    1243 (+1.1%%)\n  L1 Accesses: 9\n' | measured - | xargs)" 'short Instructions 1243'

	mkdir -p dir/add/{new,base}
	echo '{"full_id": "sum/add"}' | tee dir/add/base/benchmark.json >dir/add/new/benchmark.json
	echo '{"sampling_mode": "Linear", "iters": [2.0, 4.0], "times": [10.0, 24.0]}' |
		tee dir/add/base/sample.json >dir/add/new/sample.json
	expect_eq "$(measured dir | xargs)" 'sum/add time 5ns sum/add time 6ns'
}

test_catch2() {
	for file in catch2.txt catch2.xml; do
		expect_lines eval "measured '$DATA/$file' | cut -f 1" <<-'EOF'
			append case=Strings
			a name that is so long that it has to be wrapped over more than the three rows of its benchmark, and on to a 4th case=Strings
			add 10 case=Sums small
		EOF
	done
	expect_eq "$(values "$DATA/catch2.xml")" "$(sed -n 's/.*<mean value="\([^"]*\)".*/\1/p' "$DATA/catch2.xml" | xargs)"
	expect_eq "$(values "$DATA/catch2.txt" | cut -d ' ' -f 1)" "$(awk '/^append/ { getline; print $1 }' "$DATA/catch2.txt")"
	printf '%s\n' 'benchmark name  samples  iterations  mean' "$(printf -- -%.0s {1..79})" 'a 1  5  948  9.5 us' >brief
	expect_eq "$(measured brief | xargs)" 'a 1 time 9.5us'
	expect_eq "$(tests "$DATA/catch2.xml" | xargs)" 'Strings PASSED Sums PASSED Broken FAILED'
}

test_perf_stat() {
	expect_lines measured "$DATA/perf-stat.csv" <<-'EOF'
		perf-stat  task-clock  1250000ns
		perf-stat  cpu/event=0xc0,umask=0/u  7000
		perf-stat  wall-time  2500000ns
	EOF
	expect_eq "$(cat "$DATA/perf-stat.csv"{,} | batches -)" '1 2'
	expect_eq "$(printf '0.1;CPU%d;%d;;faults;9;100.00;;\n' 0 3 1 4 | measured - | xargs)" 'perf-stat faults 7'

	expect_refusal 'line 5: not a count' presult cat <(sed s/^7000/many/ "$DATA/perf-stat.csv")

	# A counter is measured, however alone it stands.
	for n in 1000 1040; do echo "$n,,cycles,9,100.00,," >$n; done
	expect_eq "$(verdicts 1000 1040 | grep -c ^regression)" 0
}

test_tables() {
	expect_lines measured "$DATA/table.csv" <<-'EOF'
		pack, café codec=gzip  time  12.5ms
		pack, café codec=gzip  rss_mib  30MiB
		pack, café codec=zstd  time  4.25ms
		pack, café codec=zstd  rss_mib  41MiB
		unpack codec=zstd  time  1234.5ms
	EOF
	printf 'name\tmetric\tvalue\tunit\tbetter\tbatch\na\tscore\t3\t\thigher\t1\na\ttime\t2 ms\t\t\t2\n' >long
	expect_eq "$(measured long | xargs), $(batches long)" 'a score 3 up a time 2ms, 1 2'
	expect_eq "$(printf 'load;start\n1;2\n' | measured - | xargs)" 'csv load 1 csv start 2'
	expect_eq "$(printf 'test,result\n"a ""b""",ok\nc,fail\n' | tests - | paste -s)" $'a "b"\tPASSED\tc\tFAILED'
	expect_refusal "line 2: '1,5' is not a number" presult cat <(printf 'name;a;b\nx;1,5;2\n')
	expect_refusal "'#REF!' is not a number" presult cat <(printf 'name,a (ms),b\nx,#REF!,2\n')
	expect_refusal 'line 2: the row has no name' presult cat <(printf 'name,a\n,ms\nx,2\n')
	expect_refusal 'line 3: the row has 3 cells' presult cat <(printf 'name,a\nx,1\ny,1,5\n')
}

test_tables_as_spreadsheets_save_them() {
	for text in 'Name,Codec,Time (ms)\na,z,1\nb,z,2' 'NAME,Config.CODEC,TIME (MS)\na,z,1\nb,z,2' \
		'sep=|\r\nname|codec|time (ms)\r\na|z|1\r\nb|z|2' 'Nightly;;\n;;\nname;codec;time (ms)\na;z;1\nb;z;2' \
		'Nightly\n\nname,codec,time (ms)\na,z,1\nb,z,2\nTotal:,,3'; do
		printf '%b\n' "$text" >in
		expect_eq "$(measured in 2>err | xargs)" 'a codec=z time 1ms b codec=z time 2ms'
	done
	expect_grep 'line 6: the total is left out' err
	expect_eq "$(printf 'name,time\ntotal,1\ntotal,2\n' | values -)" '1 2'
	expect_eq "$(printf 'test,result\na,ok\ntotal,fail\nTotal,2\n' | tests - | xargs)" 'a PASSED total FAILED'
	expect_eq "$(printf 'building\nname, then more\nso, on\nBenchmarkA 1 7 ns/op\n' | values -)" 7
}

test_what_a_go_benchmark_prints_is_no_configuration() {
	printf '%b\n' 'codec: z' 'seed: 1' 'goos: linux' 'pkg: p' 'BenchmarkA \tseed: 2' '9\t5 ns/op' \
		'rows: 1' 'BenchmarkB \tloading' 'rows: 9' '9\t6 ns/op' PASS >in
	expect_eq "$(measured in | cut -f 1 | xargs)" 'BenchmarkA codec=z pkg=p BenchmarkB codec=z pkg=p'
}

test_profiles_of_other_profilers() {
	printf '%s\n' 'main;emit 100' 'main;parse;operator new 3000' >old
	expect_eq "$(presult report -f folded old)" "$(<old)"
	presult report -o old.pb.gz old
	expect_eq "$(presult report -f folded old.pb.gz)" "$(<old)"
	sed s/100/9000/ old >new
	expect_status 1 presult regression old new
	expect_grep emit out
	expect_refusal 'line 22: expected a stack' presult cat <(seq -f 'a;b %g' 21 && echo 'a;b 1.5')
	expect_refusal 'cut short or damaged' presult cat <(gzip -d <old.pb.gz | head -c 42)
}

test_dotnet_reports() {
	expect_eq "$(tests "$DATA/nunit.xml" | xargs)" \
		'Calc.Sum.Café PASSED Calc.Sum.Carry FAILED Calc.Sum.Throws ERROR Calc.Sum.Later SKIPPED Calc.Disk.Old PASSED Disk ERROR'
	expect_eq "$(tests "$DATA/xunit.xml" | xargs)" \
		'Calc.Tests.dll ERROR Calc.Sum.Café PASSED Calc.Sum.Carry FAILED Calc.Sum.Later SKIPPED'
	expect_eq "$(tests "$DATA/results.trx" | xargs)" 'Calc.Div.Runs PASSED Calc.Sum.Runs FAILED Calc.Sum.Later SKIPPED'
	expect_eq "$(presult cat "$DATA/results.trx" | field test duration)" 60250000000
	for file in nunit.xml xunit.xml results.trx; do
		expect_eq "$(presult log "$DATA/$file" | grep -A 1 'Sum.\(Carry\|Runs\)' | tail -n 1)" '1 != 2'
	done
	expect_eq "$(sed '/<Result/!s/"Failed"/"Passed"/' "$DATA/results.trx" | tests - | tail -n 1)" $'testsuite\tERROR'
}

test_go_units_settings_and_processes() {
	cat >in <<-'EOF'
		pkg: p
		commit: abc
		codec: gzip
		BenchmarkA-2 1 5 score 7 ops/sec 2 errors/s 3 idle/s
		codec:
		BenchmarkA-2 1 6 score
		PASS
		BenchmarkA-2 1 8 score
		Unit score better=higher
		Unit idle/s better=lower
	EOF
	expect_lines measured in <<-'EOF'
		BenchmarkA-2 pkg=p codec=gzip  score  5score up
		BenchmarkA-2 pkg=p codec=gzip  ops/sec  7ops/sec up
		BenchmarkA-2 pkg=p codec=gzip  errors/s  2errors/s
		BenchmarkA-2 pkg=p codec=gzip  idle/s  3idle/s
		BenchmarkA-2 pkg=p  score  6score up
		BenchmarkA-2 pkg=p  score  8score up
	EOF
	expect_eq "$(batches in)" '1 1 2'
}

test_a_rate_is_better_higher_however_it_is_spelt() {
	for unit in ops/sec 'MiB / s' 'requests per second' msgs/Min FPS ms/s errors/s ns/op; do
		printf 'metric\tname=%s\tvalue=900\tunit=%s\n' "$unit" "$unit"
	done >old
	expect_eq "$(verdicts old <(sed s/900/100/ old) | grep ^regression | cut -f 2 | sort | paste -sd ,)" \
		'FPS,MiB / s,msgs/Min,ops/sec,requests per second'
}

test_go_pairs_across_counts_of_cpus() {
	bench() { printf "BenchmarkA/size-%s$1 1 %d ns/op\n" 64 100 128 "$2"; }
	for suffixes in -2:-8 :-8 -2:; do
		bench "${suffixes%:*}" 100 >old
		bench "${suffixes#*:}" 900 >new
		presult regression -f tsv --exit-zero old new | grep -v "^unchanged\|^inconclusive" >out
		expect_eq "$(sed 1d out | cut -f 1,3)" $'regression\tBenchmarkA/size-128'"${suffixes#*:}"
	done
}

test_a_batch_is_named_by_what_it_measured() {
	for file in "$DATA"/*.{json,txt,xml,tap,log,csv,trx} "$DATA/buildperf"; do
		presult cat "$file" >out
		expect_eq "$(field run batch out | grep -c .)" "$(grep -c ^run out)"
	done
	sed s/0.3/0.4/ "$DATA/hyperfine.json" >other
	expect_eq "$(presult cat "$DATA/hyperfine.json" other "$DATA/hyperfine.json" | batches -)" '1 1 1 2 2 2 1 1 1'
}

test_ktap_and_kselftest() {
	cat >in <<-'EOF'
		[    1.100] KTAP version 1
		[    1.101] Loading a.ko ...
		<6>[    1.102][    T1]     # first: EXPECTATION FAILED
		<6>[    1.103][    T1]     not ok 1 first
		<6>[    1.104][    T1]     not ok 2 second # SKIP no device
		[    1.105] not ok 1 suite
		TAP version 13
		1..1
		# selftests: mm: a
		# 1..2
		# ok 1 x in 12ms
		# # why
		# not ok 2 y # TIMEOUT 45 seconds
		ok 1 selftests: mm: a
	EOF
	expect_lines tests in <<-'EOF'
		suite/first  FAILED
		suite/second  SKIPPED
		suite  FAILED
		selftests: mm: a/x  PASSED
		selftests: mm: a/y  TIMEOUT
		selftests: mm: a  PASSED
	EOF
	presult cat in >out
	expect_grep 'first.status.*EXPECTATION' out
	expect_grep 'a/x.*duration=12000000' out
	expect_grep 'a/y.*# why' out
	expect_refusal 'cut short' presult cat <(head -n 5 in)
	expect_eq "$(printf '    1..2\n    ok 1 a\nok 1 b\n1..1\n' | tests - | xargs)" 'b/a PASSED b FAILED'
	expect_refusal 'there is a test 3' presult cat <(printf '1..2\nok 1\nok 3\n')
}

# junit [NAME[:ELEMENT]...]
junit() {
	local test
	echo '<testsuite>'
	for test; do echo "<testcase name='${test%%:*}'>$(sed 's/^[^:]*//; s/:\([^:]*\)/<\1\/>/g' <<<"$test")</testcase>"; done
	echo '</testsuite>'
}

test_junit_keeps_its_retries_and_nameless_cases() {
	junit a:flakyFailure:flakyError b:failure:rerunFailure '' >in
	expect_eq "$(presult cat in | field test retries | xargs), $(tests in | xargs)" '2 1, a PASSED b FAILED unnamed PASSED'
}

test_namesakes_pair_in_any_order() {
	junit a a:skipped a:failure >old
	junit a:failure a a:skipped >same
	junit a:failure a:skipped a:failure >worse
	expect_eq "$(verdicts old same)" ''
	expect_status 1 presult regression old worse
}

test_one_leg_of_a_matrix_hides_no_other() {
	for leg in old/linux: old/mac::failure new/linux::failure new/mac:; do
		mkdir -p "${leg%%:*}"
		junit "a${leg#*:}" >"${leg%%:*}/${leg%%/*}.xml"
	done
	expect_status 1 presult regression old new
	expect_grep 'in linux/' out
	expect_status 0 presult regression old old

	oeqa base id=1 TESTSERIES=x a:PASSED && oeqa base id=2 TESTSERIES=y a:FAILED
	oeqa target id=3 TESTSERIES=x a:FAILED && oeqa target id=4 TESTSERIES=y a:PASSED
	expect_eq "$(verdicts base target)" $'regression\ta\tPASSED\tFAILED'
}

test_bystanders_and_lookalikes_in_a_directory() {
	mkdir dir
	junit a >dir/r.xml
	echo '{"name": "x", "contributes": {"configuration": {"title": "X"}}}' >dir/package.json
	printf '{\n // strict\n "a": 1,\n}\n' >dir/tsconfig.json
	echo '{"status": "passed", "failedTests": []}' >dir/last-run.json
	echo '<!DOCTYPE p [<!ENTITY a "b">]><project><name>&a;</name></project>' >dir/pom.xml
	printf 'city,people\nOslo,7\n' >dir/cities.csv
	presult report -o dir/report.json "$DATA/junit.xml" "$DATA/jmh.json"
	expect_eq "$(presult cat dir 2>err | field run source)" junit
	expect_grep 'cities.csv.*passed over' err

	echo '{"suites": [{"specs": [{"title": "a", "status": "failed"}]}]}' >dir/other.json
	expect_refusal 'other.json.*looks like results.*junit, nunit' presult report dir
	mv dir/other.{json,xml}
	echo '<testng-results><test-method status="FAIL"/></testng-results>' >dir/other.xml
	expect_refusal 'other.xml.*looks like results' presult report dir
}

test_nothing_is_read_from_outside_a_directory() {
	mkdir dir
	echo private | tee note >dir/inside
	oeqa plain a:PASSED
	jq '.run.result."ptestresult.sections".z = {}' plain >dir/testresults.json
	ln -s ../note dir/extra
	ln -s inside dir/alias
	presult store -a dir store 2>err
	expect_grep 'dir/extra.*passed over' err
	expect_eq "$(git -C store grep -l private master | xargs)" 'master:alias master:inside'
	ln -s ../note dir/ptest-z.log
	expect_refusal ptest-z.log presult log --ptest z dir
}

test_small_files_that_stand_for_much_meet_a_limit() {
	need perl
	skip_if_sanitized 'ASan needs its address space'
	# flood HEAD ITEM TAIL
	flood() { perl -e 'print $ARGV[0], $ARGV[1] x (12e6 / length $ARGV[1]), $ARGV[2]' "$@" >in; }
	refused() { (ulimit -v 200000 && expect_refusal 'limit of' "$@"); }

	flood '{"results": [{"command": "a", "times": [' 1, '1]}]}'
	refused presult report in
	flood '<testsuite>' '<testcase/>' '</testsuite>'
	refused presult report in
	perl -e 'print "<testsuite><testcase", map(qq( $_=""), "aaaaa" .. "czzzz"), "/></testsuite>"' >in
	(ulimit -v 150000 && expect_refusal 'limit of' presult regression in in)
	flood $'ok 1\n' $'ok\n' ''
	refused presult report in
	flood '' $'Benchmark 1 1 a\n' ''
	refused presult report in
	flood $'name,a\n' $'x,1\n' ''
	refused presult report in
	flood '{"r": {"configuration": {}, "result": {"reproducible": {"a": [' 1, '1]}}}}'
	refused presult merge in out.json
	log=$(perl -MCompress::Zlib -MMIME::Base64 -e 'print encode_base64 compress("a" x 1e7), ""')
	oeqa plain a:PASSED
	jq --arg log "$log" '.run.result."ptestresult.sections" = ([range(30) | {key: tostring, value: {log: {compressed: $log}}}] | from_entries)' plain >in
	refused presult store in store
	refused presult log in
}

test_a_table_reads_alike_however_it_was_typed() {
	local typed
	printf 'name,time (ms),rss_MiB\ncaf\xc3\xa9 1,2,3\n' >plain
	expect_eq "$(measured plain | xargs)" 'café 1 time 2ms café 1 rss_mib 3MiB'
	for typed in 'name,time （ms）,rss mi b\ncafe\xcc\x81\xc2\xa01,２,3\n' 'name,time (ms),rss MiB\rcafé 1,2,3\r' \
		$'```\nname,time (ms),rss_MiB\ncafé 1,2,3\n```\n'; do
		expect_eq "$(printf %b "$typed" | presult cat -)" "$(presult cat plain)"
	done
	expect_eq "$(printf 'name,plan B\nx,1\n' | measured - | xargs)" 'x plan b 1'
	expect_eq "$(printf 'test,status,duration\na,ok,5 ms\n' | presult cat - | field test duration)" 5000000
	expect_refusal "'1,5' is not a number" presult cat <(printf 'test;status;duration\na;ok;1,5\n')
	expect_eq "$(printf 'Nightly\nmean,command,stddev,user,system\n2,a,0,1,1\n2,Total,0,1,1\n' | measured - | xargs)" 'a wall-time 2s'
	expect_eq "$(echo '1,50;msec;task-clock;1500000;100,00;;' | presult cat - | field count value)" 1500000
}

test_cargo_tests_that_print_keep_their_verdicts() {
	printf '%s\n' 'running 3 tests' 'test a ... error, look' FAILED 'test b ... error' ok 'test c ... ok' \
		failures: '    a_book' 'test result: FAILED. 2 passed' >log
	expect_eq "$(tests log | xargs)" 'a FAILED b PASSED c PASSED'
}

run_tests
