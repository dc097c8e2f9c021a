#!/usr/bin/env bash
# presult history, and what a comparison learns from a store's earlier revisions.
. tests/harness/test.sh
. tests/gate/lib.sh

# commit NUMBER: stores standard input as the results of that commit.
commit() { presult store -q -B main --commit "$(printf 'c%06d' "$1")" --commit-number "$1" - store; }

# tests NAME:STATUS[:RETRIES]...
tests() {
	local test name status retries
	printf 'run\tname=suite\n'
	for test; do
		IFS=: read -r name status retries <<<"$test"
		printf 'test\tname=%s\tstatus=%s%s\n' "$name" "$status" "${retries:+$'\t'retries=$retries}"
	done
	echo end
}

# at NUMBER PATTERN: the status that a letter of PATTERN stands for.
at() { [[ ${2:$1-1:1} == F ]] && echo fail || echo pass; }

# Sixteen commits. Each benchmark and each test has one story.
setup() {
	local n wobble cpus=(Fast Slow)
	need git
	for n in {1..16}; do
		wobble=$((n * 5 % 7 - 3))
		{
			timings 3 $((1000 + wobble * 3)) '' name=flat
			timings 3 $((1000 + wobble * 70)) '' name=noisy
			timings 3 $((1000 + wobble * 3 + (n >= 9) * 400)) '' 'name=<step>'
			timings 3 $((1000 + wobble * 3 + (n == 6) * 900)) '' name=spike
			timings 3 $((1000 + wobble + n * 15)) '' name=creep
			timings 3 $((1000 + wobble * 3 + (n == 16) * 300)) '' name=late
			timings 3 $((1000 + wobble * 3 - (n >= 5) * 200)) '' "name=moved  cpuid=${cpus[n < 5]}"
			timings 3 $((1000 + wobble * 3 + (n >= 7) * 100)) '' "name=cloud  host=job$n"
			timings 3 $(((1000 + wobble * 3 + (n >= 12) * 100) * (1 + n / 2 % 2))) '' "name=pool  cpuid=${cpus[n / 2 % 2]}"
			printf 'run\tname=built\n%s\nend\n' "$(size $((100 + (n == 3) * 50 + (n >= 15) * 10 + (n == 16) * 10)))"
			printf '%s\n' 'run  name=loaded' 'count  event=cpu-clock  value=30000000' \
				"count  event=wall-time  value=$((30 + (n >= 10) * 30))000000" "end  queued=$(((n >= 10) * 30000000))" | records
			printf 'run\tname=profiled\n'
			samples 20 'main;parse'
			samples $((10 + (n >= 4) * 15)) 'main;checksum'
			printf 'count\tevent=wall-time\tvalue=%d\nend\n' $((30000000 + wobble * 50000 + (n >= 4) * 15000000))
			tests steady:pass never:fail "broken:$(at "$n" ............FFFF)" "mended:$(at "$n" ....F...........)" \
				"flaky:$(at "$n" ..F....F...F....)" "retried:pass:$((n == 10))" "worse:$(at "$n" .F..F......FFFFF)"
		} | commit "$n"
	done
}

# story GLOB [SPEC]: the rows for the metrics or tests that match.
story() {
	expect_status 0 presult history -f tsv --gate "$1" "$FIXTURE/store::${2:-main}"
	columns verdict from to change <out | sed -E 's/c0+//g; s/\.[0-9]+//g'
}

test_steps_are_placed_and_noise_and_spikes_are_none() {
	expect_eq "$(story '<step>/*')" 'regression 8 9 39'
	expect_eq "$(head -n 1 out | xargs)" 'verdict kind config name from to base target change'
	expect_eq "$(story 'flat/*')$(story 'noisy/*')$(story 'spike/*')$(story 'late/*')" ''
}

test_drift_is_blamed_on_no_commit() {
	expect_eq "$(story 'creep/*')" 'drift 1 16 22'
}

test_nor_is_another_machine() {
	expect_eq "$(story 'moved/*')" 'machine 4 5 -20'
	expect_eq "$(story 'loaded/*')" 'machine 9 10 100'
}

test_machines_that_change_all_the_time_hide_no_step() {
	expect_grep '^regression 6 7 (9|10)$' <(story 'cloud/*')
	expect_grep '^regression 11 12 (9|10)$' <(story 'pool/*')
}

test_every_step_of_an_exact_value_counts() {
	expect_eq "$(story size)" 'regression 15 16 9|regression 14 15 10'
}

test_a_range_a_threshold_and_conditions_narrow_it() {
	expect_eq "$(story size 1..14)" ''
	expect_eq "$(story '<step>/*' 5..12 | cut -d ' ' -f 1-3)" 'regression 8 9'
	expect_eq "$(presult history -f tsv --threshold 45 --where 'name=<step>' --where name=profiled \
		"$FIXTURE/store::main" | columns config)" profiled
}

test_the_function_is_named() {
	need jq
	presult history -f json --gate 'profiled/*' "$FIXTURE/store::main" >out
	expect_eq "$(jq -c '.rows[] | [.to, .function, .note]' out)" '["c000004","checksum","15 ms more per run in checksum"]'
}

test_when_tests_broke_and_which_are_flaky() {
	expect_eq "$(story broken)" 'regression 12 13 -'
	expect_eq "$(story mended)" 'improvement 5 6 -|regression 4 5 -'
	expect_eq "$(story flaky)" 'flaky 2 3 18'
	expect_eq "$(story retried)" 'flaky 9 10 5'
	expect_eq "$(story worse)" 'regression 11 12 -|flaky 1 2 43'
	expect_eq "$(story steady)$(story never)" ''
}

test_for_people() {
	expect_status 0 presult history "$FIXTURE/store::main"
	expect_grep '^<step> +time +▁{8}█{8} ' out
	expect_grep '^late .* the last alone is high' out
	expect_grep '^1 test failed throughout' out
	expect_grep '^16 revisions, from c000001 to c000016: [0-9]+ regressions' <(tail -n 1 out)
	expect_grep '^### 16 revisions' <(presult history -f markdown "$FIXTURE/store::main")
}

test_the_plot() {
	need xmllint
	presult history -o h.svg "$FIXTURE/store::main"
	expect_eq "$(xpath 'count(//polyline)' h.svg) $(xpath 'count(//polygon)' h.svg)" '13 13'
	expect_eq "$(xpath 'count(//g[@class="regression"])' h.svg) $(xpath 'count(//g[@class="drift"])' h.svg)" '6 1'
	expect_grep '&lt;step&gt;: time' h.svg
}

test_mistakes() {
	for mistake in --format=pprof --gate=nothing --threshold=nothing=3 --where=name=nothing; do
		expect_status 2 presult history $mistake "$FIXTURE/store::main"
	done
	expect_status 2 presult history
	expect_status 2 presult history "$FIXTURE/store::other"
}

# against STATUS NAME VALUE [RUN-FIELDS]: the verdict on that benchmark, against the store.
against() {
	judged "$1" --where "name=$2" "$FIXTURE/store::main" <(timings 3 "$3" '' "name=$2  ${4-}") | cut -d ' ' -f 1
}

test_a_stored_baseline_knows_its_noise() {
	expect_eq "$(against 1 flat 1060)" regression
	expect_eq "$(against 0 noisy 1350)" inconclusive
}

test_and_is_not_misled_by_a_step_or_a_spike() {
	expect_eq "$(against 1 '<step>' 1500) $(against 0 '<step>' 1400)" 'regression unchanged'
	expect_eq "$(against 1 late 1400) $(against 0 late 1300)" 'regression unchanged'
	expect_eq "$(against 1 spike 1060)" regression
}

test_a_bad_revision_long_ago_does_not_shut_the_gate() {
	{ size 1 unit=s && size 1 unit=B; } | commit 1
	timings 3 100 | commit 2
	expect_eq "$(judged 0 store::main <(timings 3 100))" 'unchanged 0.00'
	expect_grep "revisions before the base are left out: .*'size' is given in" err
}

# fails NAME:STATUS[:RETRIES]...: the verdicts on those tests, the others being as they were.
fails() {
	presult regression -f tsv --where name=suite "$FIXTURE/store::main" <(tests "$@") |
		grep -v ^missing | columns verdict name
}

test_a_known_flaky_test_fails_the_gate_only_if_it_fails_every_time() {
	expect_eq "$(fails flaky:fail retried:fail mended:fail)" 'regression mended|flaky flaky|flaky retried'
	expect_eq "$(fails flaky:fail flaky:pass)" 'flaky flaky'
	expect_eq "$(fails flaky:fail flaky:fail retried:fail:2)" 'regression flaky|regression retried'
	expect_eq "$(fails steady:pass:1)" 'flaky steady'
	expect_status 0 presult regression --fail-on regression --where name=suite "$FIXTURE/store::main" <(tests flaky:fail)
}

# leg FIELDS NAME:STATUS...
leg() { tests "${@:2}" | sed "1s|\$|\t$1|"; }

test_the_legs_of_a_matrix_are_kept_apart() {
	for way in 'id=%s.xml' 'id=%s/N.xml' 'series=%s'; do
		rm -rf store
		for n in 1 2 3; do
			where=${way/N/$n}
			{
				leg "${where/\%s/linux}" port:pass "both:$(at $n ..F)" "once:$(at $n ...)"
				leg "${where/\%s/mac}" port:fail both:fail "once:$(at $n .F.)"
			} | commit $n
		done
		presult history -f tsv store::main | columns verdict config name to | sed -E 's,\.xml|/|c0+,,g' >got
		expect_eq "$(<got)" 'regression suite (linux) both 3|improvement suite (mac) once 3|regression suite (mac) once 2'
	done
	expect_status 1 presult regression store::main <(leg series=linux port:pass both:fail once:pass &&
		leg series=mac port:fail both:fail once:fail)
}

test_the_file_of_a_rerun_is_no_leg() {
	leg id=all.xml a:pass | commit 1
	{ leg id=all.xml a:fail && leg id=again.xml a:pass; } | commit 2
	leg id=all.xml a:pass | commit 3
	expect_eq "$(presult history -f tsv store::main | columns verdict config change)" 'flaky suite 25.00'
}

test_a_store_alone_means_its_main_branch() {
	expect_eq "$(presult history "$FIXTURE/store")" "$(presult history "$FIXTURE/store::main")"
}

run_tests
