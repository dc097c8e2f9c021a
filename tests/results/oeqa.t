#!/usr/bin/env bash
# OEQA results: pairing, report, log, junit and merge, without resulttool's faults.
. tests/results/lib.sh

test_every_change_of_status() {
	oeqa base a:PASSED b:PASSED c:PASSED d:FAILED e:FAILED f:FAILED g:SKIPPED h:SKIPPED i:FAILED
	oeqa target a:FAILED b:SKIPPED d:passed e:ERROR f:XFAIL g:FAILED h:PASSED i:SKIPPED y:PASSED z:FAILED
	expect_lines verdicts base target <<-'EOF'
		regression  a  PASSED  FAILED
		regression  g  SKIPPED  FAILED
		missing  c  PASSED  -
		skipped  b  PASSED  SKIPPED
		skipped  i  FAILED  SKIPPED
		new  z  -  FAILED
		new  y  -  PASSED
		improvement  d  FAILED  PASSED
		improvement  f  FAILED  XFAIL
		improvement  h  SKIPPED  PASSED
	EOF
	expect_status 1 presult regression base target
	expect_grep 'fails from the start' out
	expect_status 0 presult regression base base
}

test_trouble_is_never_a_pass() {
	oeqa base/testresults.json a:PASSED
	expect_refusal 'nowhere: No such file' presult regression base nowhere
	mkdir target
	expect_refusal 'target: no results' presult regression base target
	echo '{}' >target/testresults.json
	expect_refusal 'target: no results' presult regression base target
	oeqa target/testresults.json
	expect_refusal 'target: no results' presult regression base target
	oeqa target/testresults.json id=other MACHINE=other a:PASSED
	expect_status 1 presult regression base target
	expect_grep '^missing .* a$' out
}

test_runs_pair_on_their_configuration_alone() {
	oeqa base/monday/testresults.json id=1 HOST_NAME=one a:PASSED
	oeqa base/monday/testresults.json id=2 MACHINE=old a:PASSED
	oeqa target/x/y/testresults.json id=3 HOST_NAME=two TCLIBC=glibc count=2 a:FAILED
	oeqa target/z/testresults.json id=4 TCLIBC=musl a:PASSED
	expect_lines verdicts base target <<-'EOF'
		regression  a  PASSED  FAILED
		config-missing  *  -  -
		config-new  *  -  -
	EOF
}

test_a_passing_rerun_hides_nothing_and_reruns_give_one_row() {
	oeqa base id=1 a:PASSED b:PASSED
	oeqa base id=2 a:PASSED b:PASSED
	oeqa target id=1 a:FAILED b:FAILED
	oeqa target id=2 a:PASSED b:FAILED
	expect_eq "$(verdicts base target | cut -f 1,2 | xargs)" 'regression a regression b'
	expect_eq "$(verdicts -b 1 -t 2 base target | cut -f 1,2 | xargs)" 'regression b'
	oeqa target id=x86 MACHINE=qemux86 a:PASSED b:SKIPPED
	expect_eq "$(verdicts -b 1 -t x86 base target | cut -f 1,2 | xargs)" 'skipped b'
	expect_refusal "no run has the id '3'" presult regression -b 3 base target
}

test_unstable_names_pair_and_do_not_collide() {
	p=ptestresult
	oeqa base "$p.curl.t1__pid1:PASSED" "$p.curl.t1__pid2:PASSED" "$p.lttng-tools.a_-_0x1:PASSED" \
		"$p.gcc.a /tmp/runtest.11/x:PASSED" "$p.gcc.a /tmp/runtest.11/y:PASSED"
	oeqa target "$p.curl.t1__pid3:FAILED" "$p.curl.t1__pid4:PASSED" "$p.lttng-tools.a_-_0x2:PASSED" \
		"$p.gcc.a /tmp/runtest.22/x:FAILED" "$p.gcc.a /tmp/runtest.22/y:PASSED"
	expect_lines verdicts base target <<-'EOF'
		regression  ptestresult.curl.t1  PASSED  FAILED
		regression  ptestresult.gcc.a /tmp/runtest.*/x  PASSED  FAILED
	EOF
}

test_ltp_and_selftests_pair_with_their_like() {
	oeqa base id=1 ping:PASSED
	oeqa base id=2 ping:PASSED ltpresult.math.abs:PASSED
	oeqa target ping:PASSED
	presult regression -f tsv --exit-zero base target >out
	expect_eq "$(sed 1d out | cut -f 1,3 | cut -d ' ' -f 1)" $'config-missing\tltp'

	oeqa repro TEST_TYPE=oeselftest reproducible.R.builds:PASSED
	oeqa others TEST_TYPE=oeselftest wic.Wic.boots:PASSED
	expect_eq "$(verdicts repro others | cut -f 1 | xargs)" 'config-missing config-new'
	jq '.run.configuration.OESELFTEST_METADATA = {run_tests: ["reproducible"], skips: null}' repro >said
	expect_eq "$(verdicts repro said)" ''
}

test_a_new_timeout_is_a_regression() {
	grep -v ^TIMEOUT "$DATA/ptest-runner.log" >base
	expect_eq "$(verdicts base "$DATA/ptest-runner.log")" $'regression\tptestresult.zlib\t-\tTIMEOUT'
}

test_report() {
	presult report "$DATA/oeqa.json" | sed -E 's/  +/\t/g' | grep . >out
	expect_lines cat out <<-'EOF'
		Test results
		Test Series  ID  Passed  Failed  Skipped
		-  sato  4 (57%)  3 (43%)  0 (0%)
		-  selftest  1 (100%)  0 (0%)  0 (0%)
		Total  2 runs  5 (62%)  3 (38%)  0 (0%)
		ptest suites on qemuarm (glibc)
		Suite  Passed  Failed  Skipped  Time(s)
		crash  0  0  0  -
		glib-2.0  1  1  0  12
		quiet  0  0  0  -
		zlib  1  0  0  300 T
		ltp suites on qemuarm (glibc)
		Suite  Passed  Failed  Skipped  Time(s)
		math  1  0  0  4
		Failed in sato
		Status  Test
		ERROR  ptestresult.crash
		TIMEOUT  ptestresult.zlib
		FAILED  ptestresult.glib-2.0.spawn
		FAILED  ssh.Ssh.test_login
		UNKNOWN  x11.X.test_start
	EOF
}

test_report_counts_a_ptest_on_every_image() {
	oeqa in id=1 IMAGE_BASENAME=a ptestresult.glib-2.0.hash:PASSED
	oeqa in id=2 IMAGE_BASENAME=b ptestresult.glib-2.0.hash:FAILED
	presult report in >out
	expect_grep '^glib-2.0 +1 +1 +0' out
	refute_grep 'no test failures' out
	expect_eq "$(presult report -f json in | jq -c '[.test_failures[].id]')" '["2"]'
}

test_report_on_one_test_or_one_run() {
	presult report -s ssh.Ssh.test_login "$DATA/oeqa.json" >out
	expect_grep '^FAILED +sato' out
	expect_grep '^second line' out
	expect_status 1 presult report -s nothing "$DATA/oeqa.json"

	need jq
	expect_eq "$(presult report -r sato "$DATA/oeqa.json" | jq -S '."runtime/poky/qemuarm/sato".sato')" \
		"$(jq -S '.sato | .configuration.TESTSERIES = "data"' "$DATA/oeqa.json")"
	expect_eq "$(presult report -m -r selftest "$DATA/oeqa.json" | jq -r 'keys[]')" oeselftest/qemuarm
	expect_status 1 presult report -r nothing "$DATA/oeqa.json"
}

test_log() {
	log() { presult log "$@" "$DATA/oeqa.json"; }
	expect_eq "$(log --list-ptest | xargs)" 'crash glib-2.0 quiet zlib'
	expect_eq "$(log --ptest glib-2.0 --ptest zlib)" $'FAIL: spawn\nPASS: inflate'
	expect_eq "$(log --raw)$(log --raw-ptest)" 'START: ptest-runnerSTART: ptest-runner'
	expect_eq "$(log --reproducible zlib)" 1c1
	expect_eq "$(log --raw-reproducible)" 'built twice'
	expect_eq "$(log | grep -A 1 login)" $'FAILED: ssh.Ssh.test_login (sato)\nrefused <]]>'

	oeqa plain a:PASSED
	expect_status 0 presult log --list-ptest plain
	for absent in '--ptest zlib' --raw '--reproducible zlib' --raw-reproducible; do
		# shellcheck disable=SC2086
		expect_status 1 presult log $absent plain
	done
}

test_a_log_of_many_megabytes() {
	seq 500000 >log
	oeqa plain a:PASSED
	jq --rawfile log log '.run.result."ptestresult.rawlogs".log = $log' plain | presult log --raw | cmp - log
}

test_dumped_logs_overwrite_nothing() {
	expect_lines presult log --dump-ptest logs "$DATA/oeqa.json" <<-'EOF'
		logs/glib-2.0.log
		logs/zlib.log
		logs/ltpresult/math.log
	EOF
	expect_eq "$(<logs/glib-2.0.log)" 'FAIL: spawn'
	echo mine >logs/zlib.log
	expect_status 0 presult log --dump-ptest logs "$DATA/oeqa.json"
	expect_grep 'logs/zlib.log: exists.*--prepend-run' err
	expect_eq "$(<logs/zlib.log)" mine
	presult log --dump-ptest logs --prepend-run "$DATA/oeqa.json" >/dev/null
	expect_eq "$(<logs/sato/zlib.log)" 'PASS: inflate'
}

test_a_suite_without_its_end_keeps_its_log() {
	head -n 12 "$DATA/ptest-runner.log" >in
	expect_status 0 presult log --ptest zlib in
	expect_eq "$(<out)" 'PASS: inflate'
	expect_grep "in: line 12: cut short: the suite 'zlib' has no END" err
}

xpath() { xmllint --xpath "$1" "${2:-junit.xml}"; }

test_junit() {
	need xmllint
	cp "$DATA/oeqa.json" testresults.json
	presult -q junit testresults.json
	expect_lines tests junit.xml <<-'EOF'
		testimage.ping.Ping.test_café  PASSED
		testimage.ssh.Ssh.test_login  FAILED
		testimage.x11.X.test_start  FAILED
		testimage.ltpresult.math.abs01  PASSED
		ptest.crash  ERROR
		ptest.glib-2.0  FAILED
		ptest.quiet  SKIPPED
		ptest.zlib  ERROR
		testimage.reproducible.R.test_builds  PASSED
	EOF
	expect_eq "$(xpath 'count(//*[@tests][@tests != count(.//testcase) or @errors != count(.//error)
		or @failures != count(.//failure) or @skipped != count(.//skipped)])')" 0
	expect_eq "$(xpath 'string(//*[@name="ssh.Ssh.test_login"]/failure/@message)')" 'refused <]]>'

	# What was made from the results is not counted with them.
	expect_eq "$(tests . | wc -l)" "$(tests testresults.json | wc -l)"
}

test_junit_paths() {
	need xmllint
	mkdir -p build/tmp/log/oeqa out.d
	cp "$DATA/oeqa.json" build/tmp/log/oeqa/testresults.json
	BUILDDIR=build presult junit -q
	expect_eq "$(xpath 'string(/*/@tests)' build/tmp/log/oeqa/junit.xml)" 9

	presult junit -a -j out.d/j.xml "$DATA/oeqa.json"
	expect_grep '\[\[ATTACHMENT\|test-logs/glib-2.0.log\]\]' out.d/j.xml
	expect_eq "$(<out.d/test-logs/glib-2.0.log)" 'FAIL: spawn'

	cp "$DATA/nested.tap" "$DATA/junit.xml" .
	expect_eq "$(presult junit nested.tap | xpath 'string(/*/@failures)' -)" 2
	expect_eq "$(presult junit junit.xml | tests -)" "$(tests junit.xml | sed 's/XFAIL/PASSED/')"
	cmp junit.xml "$DATA/junit.xml"
	expect_refusal 'no tests' presult junit -o - "$DATA/hyperfine.json"
	expect_refusal 'cut short' presult junit <(head -n 3 nested.tap)
	expect_status 0 presult junit --partial <(head -n 3 nested.tap)
}

test_merge_into_a_file_keeps_logs_and_the_old_run() {
	need jq
	presult merge -t "$DATA/oeqa.json" all.json
	expect_eq "$(jq -S . all.json)" "$(jq -S . "$DATA/oeqa.json")"

	oeqa nightly/testresults.json id=sato a:PASSED
	oeqa nightly/testresults.json id=new a:PASSED
	chmod 600 all.json
	ln -s all.json link
	expect_status 0 presult merge -x me nightly link
	expect_grep "another run called 'sato', which is kept instead" err
	expect_eq "$(jq -r '.new.configuration | .TESTSERIES + .EXECUTED_BY' all.json)" nightlyme
	expect_eq "$(presult log --ptest zlib all.json)$(stat -c %a all.json)" 'PASS: inflate600'
}

test_merge_into_a_directory_takes_the_new_run() {
	oeqa old/testresults.json a:FAILED
	oeqa new/testresults.json a:PASSED
	oeqa new/testresults.json id=odd TEST_TYPE=fuzz a:PASSED
	presult merge old dir/
	presult merge -q new dir
	expect_eq "$(find dir -type f | sort | xargs)" \
		'dir/fuzz/qemuarm/testresults.json dir/runtime/poky/qemuarm/sato/testresults.json'
	expect_eq "$(verdicts new dir)" ''
}

test_merges_at_once_all_arrive() {
	for i in 1 2 3 4 5 6; do oeqa "$i.json" "id=$i" a:PASSED; done
	printf '%s\n' ?.json | xargs -P 6 -I {} presult merge {} all.json
	expect_eq "$(jq length all.json)" 6
}

test_merge_harms_no_file() {
	oeqa good.json a:PASSED
	head -c 40 good.json | tee broken.json >copy
	expect_refusal 'broken.json: line' presult merge good.json broken.json
	cmp broken.json copy
	expect_refusal 'broken.json: line' presult merge broken.json new.json
	[[ ! -e new.json ]]
	cp "$DATA/junit.xml" .
	expect_refusal 'not an OEQA' presult merge good.json junit.xml
	cmp junit.xml "$DATA/junit.xml"
}

# shellcheck disable=SC2016
odd=$'-../<script>]]>|\t\e[31m"\\$(x)`y`\n&'

test_odd_names_stay_text() {
	need xmllint
	oeqa base.json "id=$odd" "MACHINE=$odd" "TESTSERIES=$odd" "$odd:PASSED"
	oeqa plain "id=$odd" "MACHINE=$odd" "TESTSERIES=$odd" "$odd:$odd" "ptestresult.${odd//./}.x:FAILED"
	jq --arg name "${odd//./}" '.[].result."ptestresult.sections" = {($name): {log: "a"}, "../../up": {log: "b"}}' \
		plain >in.json
	{
		presult report in.json
		presult report -s "$odd" in.json
		presult regression --exit-zero base.json in.json
		presult log in.json
		presult log --list-ptest in.json
		presult cat in.json
	} >out
	refute_grep $'\e|^&' out
	for command in report 'regression --exit-zero base.json'; do
		# shellcheck disable=SC2086
		as() { presult $command -f "$1" in.json; }
		as markdown >out
		refute_grep $'\e|(^|[^\\])<script|\]\]>\|' out
		expect_eq "$(as tsv | awk -F '\t' '{ print NF }' | uniq | wc -l)" 1
		as json | jq -e --arg odd "$odd" '[.. | select(.name? == $odd)] | length == 1'
	done

	mkdir -p a/b/c
	presult junit -a -o a/b/c/junit.xml in.json
	expect_eq "$(xpath 'count(//testcase)' a/b/c/junit.xml)" 3
	presult log --dump-ptest a/b/c --prepend-run in.json
	presult merge in.json a/b/c
	expect_eq "$(find a -type f | wc -l) $(find a/b/c -type f | wc -l)" '6 6'
	expect_eq "$(find a -name '[-.]*' -o -name $'*[\e\n]*')" ''
}

test_a_terminal_is_not_given_the_escapes_in_a_log() {
	need script
	printf 'BEGIN: /a/ptest\n\e]0;title\a\tx\nEND: /a/ptest\n' >in
	on_terminal 'presult log --ptest a in' >out
	expect_eq "$(<out)" $'\\x1b]0;title\\x07\tx\r'
	expect_eq "$(presult log --ptest a in)" $'\e]0;title\a\tx'
}

run_tests
