#!/usr/bin/env bash
# The format html.
. tests/harness/test.sh
. tests/report/lib.sh

# data PAGE FILTER
data() { sed -n '/id="data">/,/<\/script>/p' "$1" | sed '1s/.*>//; $s/<.*//' | jq -c "$2"; }

# One thread runs for 100 ms while another sleeps.
waits() {
	samples 60 'main;early' event=wall tid=1
	samples 40 'main;late' event=wall tid=1
	now=0 samples 1 'main;nap' event=wall tid=2 state=blocked period=100000000
}

test_the_page_in_a_browser() {
	skip_if_sanitized 'once is enough'
	need chromium python3
	seq -f 'line %g' 10 >parse.c
	profile | presult report -q --embed-source -o plain.html
	waits | presult report -q -o waits.html
	awkward_runs | presult report -q -o awkward.html
	scattered 50000 >many # so that no share is halfway between two roundings
	presult report -q -o many.html many
	presult report -f tsv --sort total -l 5 many | columns name total | sed 's/|\|$/%&/g' >many.tsv
	slower | presult regression -q --exit-zero -o comparison.html
	for commit in {1..12}; do
		printf 'run\tname=app\nmetric\tname=size\tvalue=%d\ntest\tname=moody\tstatus=pass\tretries=%d\nend\n' \
			$((commit < 7 ? 100 : 150)) $((commit % 2)) |
			presult store -q -B main --commit "$(printf 'c%06d' "$commit")" --commit-number "$commit" - store
	done
	presult history -q -o history.html store::main
	python3 -B "$HERE/browse-page.py" "$SHOWN"
}

test_source_is_embedded_only_on_request() {
	mkdir moved && seq -f 'secret %g' 10 | tee moved/parse.c >parse.c
	profile | presult report -o page.html
	refute_grep 'secret' page.html
	rm parse.c
	profile | presult report -q --embed-source --source-dir moved -o page.html
	expect_grep '"secret 10"' page.html
}

test_many_stacks_give_a_small_page_that_adds_up() {
	need jq
	[[ ! $SANITIZED ]] && count=200000 || count=60000
	scattered "$count" | presult report -q -o page.html
	expect_between 1000000 "$(wc -c <page.html)" 5000000
	expect_between 0.000001 "$(data page.html '.profile.error * 1e6 | floor / 1e6' | xargs printf %.6f)" 0.0001
	expect_between 0.99 "$(data page.html "[.timeline.lanes[].samples | .[range(2; length; 5)]] | add / ${count}e6")" 1.01
}

test_results_without_samples_get_their_tables() {
	printf 'metric\tname=<b>\tvalue=5\ntest\tname=t\tstatus=FAILED\n' | presult report -o page.html
	expect_grep '<td>&lt;b&gt;</td>' page.html
	expect_grep 'FAILED' page.html
}

run_tests
