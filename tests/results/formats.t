#!/usr/bin/env bash
# Other programs' result files: their dialects, as editors save them, and broken.
. tests/results/lib.sh

samples=(go-bench.txt google-benchmark.json hyperfine.json junit.xml nested.tap oeqa.json
	ptest-runner.log buildperf/results.json)
more_samples=(jmh.json results.trx catch2.txt criterion.txt table.csv perf-stat.csv)

test_junit() {
	expect_lines unbatched "$DATA/junit.xml" <<-'EOF'
		pstream  version=1
		run  name=junit  source=junit
		test  name=calc.Add.café  status=PASSED  duration=250000000  suite=unit
		test  name=calc.Add.carry  status=FAILED  suite=unit  log=1 != 2\nat <add>
		test  name=calc.Add.carry#2  status=PASSED  suite=unit  original=calc.Add.carry
		test  name=calc.Div.zero  status=ERROR  suite=unit
		test  name=calc.Div.slow  status=SKIPPED  suite=unit  log=later
		test  name=calc.Div.off  status=SKIPPED  suite=unit
		test  name=unit.known  status=XFAIL  suite=unit
		test  name=fixture  status=ERROR  suite=fixture
		end  status=0
	EOF
}

test_junit_dialects() {
	cat >in <<-'EOF'

		<?xml version="1.0"?>
		<!DOCTYPE testsuite>
		<TestSuite name="s" xmlns:x="urn:x">
		<properties><property name="failure" value="no"/></properties>
		<testcase name="flaky" time="1,234.5"><flakyFailure><system-out/></flakyFailure></testcase>
		<testcase name="rerun"><failure/><rerunFailure/></testcase>
		<testcase name="gtest" status="run" result="skipped"/>
		<testcase name="ctest" status="Fail"/>
		<testcase name="result" result="failure"/>
		<testcase name="both"><skipped/><x:ERROR/></testcase>
		<testsuite name="inner"><testcase name="deep"/><error message="teardown"/></testsuite>
		</TestSuite>
	EOF
	expect_lines tests in <<-'EOF'
		s.flaky  PASSED
		s.rerun  FAILED
		s.gtest  SKIPPED
		s.ctest  FAILED
		s.result  FAILED
		s.both  ERROR
		inner.deep  PASSED
		inner  ERROR
	EOF
}

test_junit_in_the_encoding_that_it_declares() {
	for encoding in ISO-8859-1 windows-1252 UTF-16; do
		sed "s/UTF-8/$encoding/" "$DATA/junit.xml" | iconv -t "$encoding" >in
		expect_eq "$(presult cat in)" "$(presult cat "$DATA/junit.xml")"
	done
}

test_tap() {
	expect_lines tests "$DATA/nested.tap" <<-'EOF'
		café # one  PASSED
		group/inner  PASSED
		group/broken  FAILED
		group  FAILED
		windows  SKIPPED
		someday  XFAIL
		5  PASSED
	EOF
	expect_eq "$(presult cat "$DATA/nested.tap" | field test duration)" 1500000
}

test_tap_dialects_and_files_that_were_joined() {
	cat >in <<-'EOF'
		<6>make: Entering directory
		ok 1 - issue #41 # time=3ms
		not ok 2 - issue #42
		OK
		not ok 3 C# todo list
		1..3
		ok 1 lower #skip why
		ok - unnumbered # ToDo
		1..2
		KTAP version 1
		1..1
		    KTAP version 1
		    1..1
		    not ok 1 case
		not ok 1 suite
	EOF
	expect_lines tests in <<-'EOF'
		issue #41  PASSED
		issue #42  FAILED
		C# todo list  FAILED
		lower  SKIPPED
		unnumbered  PASSED
		suite/case  FAILED
		suite  FAILED
	EOF
}

test_ptest_runner() {
	expect_lines tests "$DATA/ptest-runner.log" <<-'EOF'
		ptestresult.glib-2.0.glib/hash_table__small_  PASSED
		ptestresult.glib-2.0.glib/spawn  FAILED
		ptestresult.glib-2.0.glib/win32  SKIPPED
		ptestresult.zlib.inflate  PASSED
	EOF
	presult report "$DATA/ptest-runner.log" >out
	expect_grep '^glib-2.0 +1 +1 +1 +12$' out
	expect_grep '^zlib +1 +0 +0 +300 T$' out
	expect_grep '^TIMEOUT +ptestresult.zlib$' out
}

test_ptest_summaries_are_no_cases_and_reruns_add_to_the_log() {
	for verdict in FAIL pass; do
		printf '%s\n' 'BEGIN: /usr/lib/a/ptest' "$verdict: x" 'Fail: 0' 'END: /usr/lib/a/ptest'
	done >in
	expect_eq "$(tests in 2>err)" $'ptestresult.a.x\tPASSED'
	expect_grep 'line 6: ptestresult.a.x failed earlier' err
	expect_eq "$(presult log --ptest a in | xargs)" 'FAIL: x Fail: 0 pass: x Fail: 0'
}

test_hyperfine_keeps_each_repetition() {
	expect_lines unbatched "$DATA/hyperfine.json" <<-'EOF'
		pstream  version=1
		run  name=sort -S 1M  rep=1  source=hyperfine  config.size=1M
		metric  name=wall-time  value=0.1  unit=s
		end  status=0
		run  name=sort -S 1M  rep=2  source=hyperfine  config.size=1M
		metric  name=wall-time  value=0.2  unit=s
		end  status=0
		run  name=sort -S 1M  rep=3  source=hyperfine  config.size=1M
		metric  name=wall-time  value=0.3  unit=s
		end  status=0
	EOF
	sed 's/0, 0, 0/0.0, 3, null/' "$DATA/hyperfine.json" >failed
	expect_eq "$(presult cat failed | field end status | xargs)" '0 3 1'
	expect_refusal 'failed with status 3; --partial' presult regression "$DATA/hyperfine.json" failed
}

test_google_benchmark_leaves_aggregates_out() {
	expect_eq "$(values "$DATA/google-benchmark.json")" '25 24 320 0 27 26 300 0'
	presult cat "$DATA/google-benchmark.json" >out
	expect_grep 'name=real_time.value=25.unit=us$' out
	expect_grep 'name=bytes_per_second.*better=higher' out
}

test_go_bench() {
	expect_eq "$(values "$DATA/go-bench.txt")" '12.5 80 13.5 74.07'
	presult cat "$DATA/go-bench.txt" >out
	expect_grep '^run.name=BenchmarkAdd-2.rep=2.*cpuid=Some CPU.*config.pkg=example.org/calc$' out
	expect_grep 'name=MB/s.*better=higher' out
	expect_eq "$(echo 'BenchmarkBare 10 7 ns/op' | values -)" 7
}

test_a_go_benchmark_that_panics_has_failed() {
	for result in 'panic: bad' $'0\tNaN ns/op\npanic: bad'; do
		printf 'goos: linux\nBenchmarkA-2 \t%s\nFAIL\tm\t0.1s\n' "$result" >in
		expect_refusal "the run 'BenchmarkA-2' failed" presult regression "$DATA/go-bench.txt" in
	done
}

test_buildperf_gates_like_any_metric() {
	expect_eq "$(values "$DATA/buildperf")" '3600.5 90 200000 41000000'
	expect_eq "$(tests "$DATA/buildperf" | xargs)" 'test1 PASSED test2 FAILED'
	expect_status 0 presult regression "$DATA/buildperf" "$DATA/buildperf"

	cp -r "$DATA/buildperf" slow
	sed -i 's/3600.5/7201/; s/41000000/43000000/' slow/results.json
	expect_status 1 presult regression -f tsv "$DATA/buildperf" slow
	expect_eq "$(grep ^regression out | cut -f 4 | xargs)" 'test1.build test1.tmpdir'

	cp -r "$DATA/buildperf" zero
	sed -i 's/41000000/0/' zero/results.json
	expect_status 1 presult regression zero "$DATA/buildperf"
}

test_statuses_in_other_spellings() {
	oeqa clean a:PASSED b:FAILED c:SKIPPED d:ERROR e:XFAIL f:XPASS
	oeqa other a:pass 'b: Failure ' c:skip d:Error e:EXPECTEDFAIL f:unexpected_success
	expect_eq "$(presult cat other)" "$(presult cat clean)"
	oeqa odd a:exploded b:FAILED c:SKIPPED d:ERROR e:XFAIL f:XPASS
	expect_eq "$(verdicts clean odd)" $'regression\ta\tPASSED\texploded'
}

crlf() { sed 's/$/\r/'; }
bom() { printf '\xef\xbb\xbf' && crlf; }
utf16le() { bom | iconv -f UTF-8 -t UTF-16LE; }
utf16be() { bom | iconv -f UTF-8 -t UTF-16BE; }
no_final_newline() { head -c -1; }
blank_lines() { printf '\n \n' && cat && printf '\n\n'; }

test_files_as_editors_save_them() {
	for sample in "${samples[@]}" "${more_samples[@]}"; do
		presult cat <"$DATA/$sample" >want
		for change in crlf bom utf16le utf16be no_final_newline blank_lines expand gzip; do
			"$change" <"$DATA/$sample" >in
			presult cat in | cmp - want || fail "$sample, $change"
		done
	done
}

test_coloured_verdicts_still_count() {
	local file
	for file in nested.tap ptest-runner.log go-bench.txt; do
		sed -E $'s/^( *)(FAIL|PASS|not ok|ok|Benchmark\\w*)/\\1\e[0;31m\\2\e[m/' "$DATA/$file" >coloured
		expect_grep $'\e' coloured
		diff <(presult cat "$DATA/$file" | pdecode --type test,metric) \
			<(presult cat coloured | pdecode --type test,metric)
	done
}

test_a_file_cut_anywhere_is_never_a_pass() {
	for sample in "${samples[@]}"; do
		# Go's format has no end: see below.
		[[ $sample != go-* ]] || continue
		length=$(wc -c <"$DATA/$sample")
		for tenths in 0 1 2 3 4 5 6 7 8 9; do
			head -c $((length * tenths / 10)) "$DATA/$sample" >in
			expect_refusal '^presult: in: ' presult regression "$DATA/$sample" in
			[[ $tenths == 0 ]] || expect_grep '^presult: in: line [0-9]+: ' err
		done
		gzip <"$DATA/$sample" | head -c -20 >in
		expect_refusal '^presult: in: ' presult regression "$DATA/$sample" in
	done
}

# broken TEXT REGEX
broken() {
	printf %b "$1" >in
	expect_refusal "^presult: in: $2" presult cat in
}

test_broken_files_are_named_with_their_line() {
	broken '\n<testsuite>\n<testcase name="a">\n</testsuite>' 'line 4: not valid XML'
	broken '<!DOCTYPE a [<!ENTITY b "c">]><testsuite/>' 'line 1: a DOCTYPE'
	broken '1..1\nok 1\nok 2\n' 'line 3: 2 tests ran, but the plan is for 1'
	broken 'ok 1\n' 'line 1: cut short: the tests have no plan'
	broken '1..2\nok 1\nBail out! no disk\n' 'line 3: cut short: Bail out! no disk'
	broken 'goos: linux\nBenchmarkA-2 \t 10\t 1' 'line 2: cut short: BenchmarkA-2 has no'
	broken 'goos: linux\nBenchmarkA\n' 'line 2: cut short: BenchmarkA has no'
	broken 'goos: linux\nBenchmarkA-2 10 1,5 ns/op\nPASS\n' 'line 3: BenchmarkA-2 has no'
	broken '{"results": [\n{"command": "a", "times": [1,\n"x"]}]}' 'line 3: a time is not'
	broken '{"results": [\n{"command": "a", "mean": 1}]}' 'line 2: .* has no "times"'
	broken '{"benchmarks": [\n{"name": "a", "real_time": 1}]}' 'line 2: .*"cpu_time"'
	broken '{"a": {"configuration": {},\n"result": {"t": {}}}}' "line 2: the test 't' has no status"
	broken '{"a": {"configuration": {}}}' 'line 1: .* has no "result"'
	broken '{"a": {"result": {"t": {"log": {"compressed": "AAAA"}}}}}' 'line 1: a compressed log'
	broken 'test\tname=a\n' 'line 1: a test needs a name and a status'
	broken 'hello\n' 'line 1: neither a stream nor results'
	broken 'PERFILE2\0\0' 'this is perf.data; import it with pcapture -i'
}

test_partial_takes_what_came_before_a_cut() {
	printf '1..2\nok 1 - a\nok 2 - b\n' >whole
	head -n 2 whole >short
	expect_status 1 presult regression --partial -f tsv whole short
	expect_eq "$(sed 1d out | cut -f 1,4)" $'missing\tb'
}

test_a_directory_may_hold_other_files() {
	mkdir -p dir/deep/er
	cp "$DATA/junit.xml" dir/deep/er/no-suffix
	gzip <"$DATA/hyperfine.json" >dir/times.json.gz
	echo '<html></html>' >dir/index.xml
	echo '[1, 2]' >dir/list.json
	echo '{"name": "package"}' >dir/package.json
	echo '<<< booting >>>' >dir/console.log
	printf '\xff\xd8\xff\xe0\0\x10JFIF' >dir/screen.jpg
	touch dir/empty
	expect_eq "$(presult cat dir | field run source | uniq | xargs)" 'junit hyperfine'
}

test_a_broken_file_in_a_directory_is_not_passed_over() {
	mkdir dir
	cp "$DATA/junit.xml" dir
	for name in TEST-a.xml b.json c.tap d.pstream testresults.json; do
		for text in '' 'Segmentation fault\n' '\0\0\0\0'; do
			printf %b "$text" >"dir/$name"
			expect_refusal "^presult: dir/$name: line 1: " presult regression "$DATA/junit.xml" dir
		done
		rm "dir/$name"
	done
	touch empty.xml
	expect_refusal 'empty.xml: line 1: the file is empty' presult report empty.xml
}

test_a_failure_in_one_file_does_not_hide_one_in_another() {
	mkdir base target
	printf '1..1\nnot ok 1 - loads\n' | tee base/a.tap target/a.tap >target/b.tap
	printf '1..1\nok 1 - loads\n' >base/b.tap
	expect_eq "$(verdicts base target)" $'regression\tloads\tPASSED\tFAILED'
	expect_eq "$(verdicts base base)" ''
}

repeat() { perl -e 'print $ARGV[0] x $ARGV[1]' "$@"; }

test_limits() {
	need perl
	[[ $SANITIZED ]] || ulimit -v 400000
	broken "{\"a\": $(repeat '[' 100000)" 'line 1: nested deeper than the limit of 128'
	broken "$(repeat '<testsuite>' 1000)" 'line 1: nested deeper than the limit of 128'
	broken "$(perl -e 'print " " x $_, "ok 1\n" for 0..40')" 'line 33: subtests nest deeper'
	broken "$(perl -e 'print " " x (40 - $_), "ok 1\n" for 0..40')" 'line 32: subtests nest deeper'
	long=$(repeat x 5000)
	broken "<testsuite name='$long'/>" 'line 1: .* limit of 4096 bytes'
	broken " ok 1\nok 1 - $long\n1..1" 'line 2: .* limit of 4096 bytes'
	broken "BEGIN: /$long/ptest" 'line 1: .* limit of 4096 bytes'

	repeat "BEGIN: /a/ptest"$'\n'"$long"$'\n'"END: /a/ptest"$'\n' 2000 >soak
	expect_eq "$(presult log --ptest a soak | wc -l)" 2000
}

test_an_endless_string_is_refused_under_a_memory_cap() {
	[[ ! $SANITIZED ]] || skip 'ASan needs its address space'
	endless() { printf '{"a": {"configuration": {"b": "' && tr '\0' x </dev/zero; }
	for kib in 60000 90000 120000; do
		(ulimit -v $kib && expect_refusal 'larger than the limit' presult cat <(endless))
	done
}

test_cat_writes_every_encoding() {
	presult cat "$DATA/junit.xml" "$DATA/hyperfine.json" >text
	expect_eq "$(field run source text | uniq | xargs)" 'junit hyperfine'
	presult cat -b -o binary.zst text
	presult cat binary.zst | cmp - text
	expect_eq "$(presult cat --json text | grep -c '"status": *"PASSED"')" 2
	expect_refusal 'text' presult cat -o text text
	expect_refusal 'opens no network connection' presult cat https://example.invalid/testresults.json
}

test_tests_that_fared_alike_keep_what_is_their_own() {
	records >tests <<-'EOF'
		test  name=a  status=FAILED  duration=1000000000  log=one
		test  name=b  status=FAILED  duration=2000000000  log=one
		test  name=c  status=FAILED  duration=2000000000  log=two
		test  name=d  status=ERROR  duration=2000000000  log=two
		test  name=e  status=ERROR  duration=2000000000  log=two  original=f
	EOF
	expect_eq "$(presult junit tests | sed -nE 's/.* name="(.)" time="(.).*<(\w+) message="(\w+)".*/\1 \2 \3 \4/p' | xargs)" \
		'a 1 failure one b 2 failure one c 2 failure two d 2 error two f 2 error two'
}

test_a_suite_within_another_gets_its_own_tests() {
	echo '{"r": {"configuration": {"TEST_TYPE": "runtime"}, "result": {
		"ptestresult.gcc.a": {"status": "PASSED"}, "ptestresult.gcc.target.b": {"status": "PASSED"},
		"ptestresult.sections": {"gcc": {}, "gcc.target": {}}}}}' >testresults.json
	expect_eq "$(presult cat testresults.json | field test suite | xargs)" 'ptestresult.gcc ptestresult.gcc.target'
}

test_an_exit_code_reads_alike_as_any_kind_of_number() {
	echo '{"r": {"configuration": {"TEST_TYPE": "runtime"}, "result": {"ptestresult.sections": {
		"a": {"exitcode": "139", "timeout": false}, "b": {"exitcode": 0, "timeout": 0}}}}}' >plain
	sed 's/"139"/139.0/; s/: 0/: 0.0/g' plain >real
	expect_eq "$(presult cat real | grep ^suite)" "$(presult cat plain | grep ^suite)"
	expect_eq "$(presult cat real | field suite status | grep -vx 0)" 139
}

test_a_typed_record_may_end_in_a_space() {
	expect_eq "$(printf 'run\tname=a\nend \n' | presult cat - | tail -n 1)" end
}

run_tests
