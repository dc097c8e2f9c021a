#!/usr/bin/env bash
# What the gate makes of few runs, of batches, and of a busy or a different machine.
. tests/harness/test.sh
. tests/gate/lib.sh

test_three_times_slower_fails_however_few_the_runs() {
	for count in 1 2 3 5; do
		expect_eq "$(judged 1 <(pairs $count 100 300))" 'regression 200.00'
		expect_eq "$(judged 1 <(timings $count 100) <(timings $count 300))" 'regression 200.00'
		expect_eq "$(judged 1 <(pairs $count 300 100 'name=r  unit=op/s  better=higher'))" 'regression -66.67'
	done
}

# values ROLE VALUE...: a run for each.
values() {
	local rep=0 value
	for value in "${@:2}"; do
		printf 'run\trep=%d\trole=%s\nmetric\tname=t\tunit=ms\tvalue=%s\nend\n' $((++rep)) "$1" "$value"
	done
}

test_and_however_noisy() {
	expect_status 1 presult regression <(values base 100 340 90 130 100 && values target 420 300 280 290 310)
	expect_status 1 presult regression <(values none 100 140 90) <(values none 420 270 300)
}

test_and_among_however_many_benchmarks() {
	many() {
		awk -v slow="$1" 'BEGIN { srand(slow); for (b = 0; b < 300; b++) for (r = 0; r < 3; r++)
			printf "BenchmarkB%d-2 1000 %.1f ns/op\n", b, (100 + rand()) * (b == 7 ? slow : 1) }'
	}
	expect_status 1 presult regression <(many 1) <(many 2)
	expect_grep '^Failed: 1 regression, 299 unchanged' out
}

test_one_pair_cannot_tell_double_from_a_shared_cpu() {
	need jq
	expect_status 0 presult regression <(pairs 1 100 200)
	expect_grep '^inconclusive .*too few pairs' out
	expect_grep '^Undecided: 1 inconclusive' out
	expect_grep '^It would have caught a slowdown of 2.8 times in time.$' out
	expect_eq "$(presult regression -f json <(pairs 1 100 200) | jq -r .gate)" undecided
	expect_status 1 presult regression --fail-on inconclusive <(pairs 1 100 200)
}

test_a_long_build_that_takes_half_again_needs_no_repetition() {
	expect_eq "$(judged 1 <(size 600 unit=s) <(size 900 unit=s))" 'regression 50.00'
	expect_eq "$(judged 0 <(size 600 unit=s) <(size 700 unit=s))" 'inconclusive 16.67'
}

test_the_slowdown_that_it_would_have_caught_is_caught() {
	need jq
	local base=(100 104 97 101 99 103 95 100) target=(102 99 98 105 96 101 100 97) by
	expect_status 0 presult regression <(values base "${base[@]}" && values target "${target[@]}")
	expect_grep 'about [1-9]0 pairs would settle it' out
	by=$(presult regression -f json <(values base "${base[@]}" && values target "${target[@]}") | jq .detectable)
	expect_between 5 "${by%.*}" 12
	read -ra target < <(printf '%s\n' "${target[@]}" | jq ". * (1 + $by / 100)" | xargs)
	expect_status 1 presult regression <(values base "${base[@]}" && values target "${target[@]}")
}

test_one_batch_a_side_allows_for_noise_between_batches() {
	expect_eq "$(judged 0 <(timings 50 100) <(timings 50 101))" 'unchanged 1.00'
	expect_eq "$(judged 0 <(timings 50 100) <(timings 50 120))" 'inconclusive 20.00'
	expect_grep 'pcapture --base, or state that noise with --noise' err
	expect_eq "$(judged 1 <(timings 50 100) <(timings 50 130))" 'regression 30.00'
	expect_eq "$(judged 1 --noise 3 <(timings 50 100) <(timings 50 105))" 'regression 5.00'
}

test_a_clear_difference_comes_before_a_vague_one() {
	{ timings 10 100 && values none 100 150 70; } >base
	{ timings 10 110 && values none 140 210 90; } >target
	expect_status 0 presult regression base target
	expect_grep 'clearly worse' <(grep -m 1 ^inconclusive out)
}

test_several_batches_measure_that_noise() {
	expect_status 1 presult regression <(batches 100 101 99 100) <(batches 108 109 107)
	expect_grep 'in 4 and 3 batches' out
	expect_status 0 presult regression <(batches 100 150 70 120) <(batches 160)
	expect_grep 'within the noise between batches' out
}

test_batches_are_named_or_else_guessed() {
	named() { for value; do timings 1 "$value" '' 'name=app  batch=one'; done; }
	hosts() { for value; do timings 5 "$value" '' "name=app  host=$value"; done; }
	unnumbered() { for value; do printf 'pstream\tversion=1\n' && timings 5 "$value" | sed 's/rep=.\t//'; done; }
	expect_status 0 presult regression <(named 100 101 99) <(named 108 109 107)
	expect_status 1 presult regression <(hosts 100 101 99) <(hosts 108 109 107)
	expect_status 1 presult regression <(unnumbered 100 101 99) <(unnumbered 108 109 107)
	mkdir old new
	for file in old/{100,101,99} new/{108,109,107}; do
		unnumbered "${file#*/}" | sed 1d >"$file.pp"
	done
	expect_status 1 presult regression old new
}

test_the_runs_of_one_repetition_are_one_piece_of_evidence() {
	pairs 30 100 120 '' 'name=app  batch=one' | sed 's/rep=[0-9]*/rep=1/' >in
	expect_eq "$(judged 0 in)" 'inconclusive 20.00'
}

test_runs_that_went_on_until_they_knew_get_a_wider_interval_and_their_threshold() {
	{ values base 100 104 97 101 99 103 95 100 && values target 109 110 106 113 104 109 107 106; } >fixed
	expect_status 1 presult regression fixed
	expect_status 0 presult regression <(sed '/^run/ s/$/\tuntil=2/' fixed)
	expect_eq "$(judged 0 <(pairs 10 100 105 '' 'name=app  until=10'))" 'unchanged 5.00'
	expect_eq "$(judged 1 --threshold 2 <(pairs 10 100 105 '' 'name=app  until=10'))" 'regression 5.00'
}

# capture FIELDS WALL CPU QUEUED [COUNT-FIELDS]: one run, in milliseconds.
capture() {
	printf '%s\n' "run  name=app  $1" "count  event=wall-time  value=${2}000000" \
		"count  event=cpu-clock  value=${3}000000" ${5:+"count  $5"} "end  queued=${4}000000" | records
}

test_waiting_for_a_cpu_is_no_slowdown_but_sleeping_is() {
	expect_status 0 presult regression <(capture 'rep=1  role=base' 30 30 0 && capture 'rep=1  role=target' 150 30 120)
	expect_status 1 presult regression <(capture 'rep=1  role=base' 30 30 0 && capture 'rep=1  role=target' 150 30 0)
	for rep in {1..10}; do
		capture "rep=$rep" 30 30 0 >>idle
		capture "rep=$rep" 60 30 30 >>busy
		capture "rep=$rep" 60 30 0 >>sleepy
	done
	expect_status 0 presult regression idle busy
	expect_status 1 presult regression idle sleepy
}

test_passed_never_rests_on_a_side_metric() {
	for rep in {1..10}; do
		capture "rep=$rep  role=base" 100 30 0
		capture "rep=$rep  role=target" $((60 + rep * 10)) 30 0
	done >in
	expect_grep '^Undecided: 1 inconclusive, 1 unchanged' <(presult regression in)
	expect_grep 'in wall-time, or of 2% in CPU time.$' <(presult regression in)
	expect_grep '^### Undecided' <(presult regression -f markdown in)
	expect_grep '"gate": *"undecided"' <(presult regression -f json in)
	expect_grep '^Passed' <(presult regression --gate cpu-clock in)
}

test_what_the_scheduler_did_counts_only_if_asked_for() {
	{
		capture 'rep=1  role=base' 30 30 0 'event=context-switches  value=2'
		capture 'rep=1  role=target' 30 30 0 'event=context-switches  value=200'
	} >in
	expect_status 0 presult regression in
	expect_status 1 presult regression --gate context-switches in
}

test_the_memory_of_a_small_process_wanders_between_batches() {
	rss() { timings 10 "$1" 'name=max-rss  unit=KiB' | sed 's/^metric\tname/count\tevent/; s/\.[0-9]*$//'; }
	expect_status 0 presult regression <(rss 1500) <(rss 1850)
	expect_status 1 presult regression <(rss 1500) <(rss 2200)
	expect_status 1 presult regression <(rss 100000) <(rss 104000)
}

test_another_cpu_excuses_only_what_depends_on_it() {
	expect_status 0 presult regression <(timings 10 100 '' cpuid=Old-1) <(timings 10 200 '' cpuid=New-2)
	expect_grep '^inconclusive .*different CPUs; measure both on one machine' out
	expect_grep 'the base ran on Old-1, the target on New-2' out
	expect_status 1 presult regression <(timings 10 100 '' cpuid=A) <(timings 10 300 '' cpuid=B)
	for metric in 'name=heap  unit=MiB' name=instructions; do
		expect_eq "$(judged 1 <(timings 10 100 "$metric" cpuid=A) <(timings 10 110 "$metric" cpuid=B))" 'regression 10.00'
	done
}

test_what_a_harness_counted_is_not_exact() {
	expect_eq "$(judged 0 <(echo 'BenchmarkA 9 5 ns/op 100 hits') <(echo 'BenchmarkA 9 5 ns/op 105 hits'))" \
		'inconclusive 5.00|inconclusive 0.00'
	expect_status 1 presult regression <(echo 'BenchmarkA 9 5 ns/op 0 allocs/op') <(echo 'BenchmarkA 9 5 ns/op 1 allocs/op')
}

test_a_gate_that_could_not_have_failed_is_trouble() {
	expect_status 2 presult regression <(size 1 unit=B) <(size 9 unit=files)
	expect_grep 'could not have failed' err
	expect_status 2 presult regression --fail-on regression <(timings 5 1) <(timings 5 9 '' name=other)
}

test_the_allowance_for_starting_a_process_is_a_time_and_no_power() {
	brief() { timings 8 "$1" 'name=wall-time  unit=us'; }
	expect_eq "$(judged 0 <(brief 10) <(brief 15) | cut -d ' ' -f 1)" inconclusive
	expect_eq "$(judged 1 <(brief 10) <(brief 1000) | cut -d ' ' -f 1)" regression
}

test_the_pairs_that_are_asked_for_do_settle_it() {
	noisy() {
		awk -v n="$1" 'BEGIN { for (i = 1; i <= n; i++) for (side = 0; side < 2; side++)
			printf "run  rep=%d  role=%s  until=2\nmetric  name=time  unit=ms  value=%g\nend\n",
				i, side ? "target" : "base", 100 + side * (i % 5 - 2) }' | records
	}
	noisy 5 | presult regression >out
	asked=$(sed -n 's/.*about \([0-9]*\) pairs would.*/\1/p' out)
	expect_between 10 "$asked" 40
	noisy "$asked" | presult regression >out
	expect_grep '^unchanged' out
}

run_tests
