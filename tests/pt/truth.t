#!/usr/bin/env bash
# Traces of real programs, against the truth from single-stepping them.
. tests/harness/test.sh
. tests/pt/stepped.sh

setup() {
	stepped one cc -O2 -g -static "$HERE/programs/tangle.c"
	stepped two cc -O2 -g -static -DSALT=3 "$HERE/programs/tangle.c"
	"$TRACE" --threads 2 --passes 3 --cpus 3 --mtc --noise ./one ./two >stream
}

# expect_truth FOLDER: each thread's instructions, each with its stack.
expect_truth() {
	local file
	for file in "$1"/truth.*; do
		[[ -s $file ]]
		pdecode --samples 1 --tid "${file##*.}" --type sample,gap --fields ip,stack "$1/stream" |
			cmp - <(cut -f 1,2 "$file")
	done
}

# expect_times FOLDER EARLY LATE: how far the time of an instruction is from the true one.
# The file `errors` gets how late each is.
expect_times() {
	pdecode --insns --tid 100 --type insn --fields time "$1/stream" | paste - "$1/truth.100" |
		awk '{ print $1 - $4 }' | sort -n >errors
	expect_between "-$2" "$(head -n 1 errors)" 0
	expect_between 0 "$(tail -n 1 errors)" "$3"
}

test_two_processes_at_the_same_addresses_with_mtc() {
	expect_eq "$(field map start "$FIXTURE/stream" | uniq -c | awk '{ print $1 }')" 2
	expect_truth "$FIXTURE"
	expect_times "$FIXTURE" 400 400
}

test_cycle_accurate_with_deferred_tips() {
	"$TRACE" --threads 2 --mtc --cyc --deferred-tips --seed 1 "$FIXTURE/one" >stream
	expect_truth .
	expect_times . 400 800

	# No CYC comes with an interrupt, so the code just before one is as early as with MTC alone.
	expect_between 0 "$(awk '$1 < -50' errors | wc -l)" $(($(wc -l <errors) / 1000))
}

test_per_thread_with_long_tnt_and_plain_returns() {
	"$TRACE" --threads 2 --per-thread --long-tnt --plain-returns "$FIXTURE/one" >stream
	expect_truth .
}

test_exceptions() {
	need c++
	stepped throw c++ -O2 -static-pie "$HERE/programs/throw.cc"
	"$TRACE" ./throw >stream
	expect_truth .
	pdecode stream | pbuildid -q | grep 'kind=unwind' >unwinds
	expect_grep 'tsym=main' unwinds
	expect_grep 'tsym=cleaner' unwinds
}

test_libipt_agrees() {
	"$TRACE" --cpus 1 --mtc --cyc --overflow 200 "$FIXTURE/one" >stream
	"$BUILD/tests/pt/reference-tool" stream >reference
	pdecode -q --insns --type insn --fields ip stream | cmp - reference
}

test_perf_data_decodes_as_perf_decodes_it() {
	"$TRACE" --perf-data --threads 2 --mtc "$FIXTURE/one" >perf.data
	pcapture -i perf.data -o stream
	expect_truth .

	need perf
	perf script -f --itrace=i1i -F tid,ip >theirs
	for tid in 100 101; do
		awk -v tid=$tid '$1 == tid { print "0x" $2 }' theirs | cmp - <(cut -f 1 truth.$tid)
	done
}

# A stack is the true one, or it is marked and is the inner end of that. Nearly always it has
# every call that was made since the last gap.
expect_stacks_across_gaps() {
	awk '$1 == "sample" { print last } { last = $1 }' "$1" >before
	pdecode --type sample --fields stack,truncated "$1" | paste - before truth.100 | awk -F '\t' '
		{
			outside = length($5) - length($1)
			bad += substr($5, outside + 1) != $1 || !$2 && outside
			depth = split($5, frame, ";")
			if ($3 == "gap" || depth <= unseen)
				unseen = depth - 1
			full += split($1, frame, ";") >= depth - unseen
		}
		END { print bad, int(100 * full / NR) }' >score
	read -r bad full <score
	expect_eq "$bad" 0
	expect_between 99 "$full" 100
}

test_overflow_loses_only_what_it_must() {
	for seed in {1..6}; do
		"$TRACE" --overflow 100 --mtc --seed "$seed" "$FIXTURE/one" >stream
		pdecode --samples 1 stream >decoded 2>err
		expect_grep 'has gaps \([0-9]+ overflow\)' err
		expect_between 5 "$(grep -c ^gap decoded)" 1000
		field sample ip decoded | cmp - <(cut -f 1 truth.100)
		expect_stacks_across_gaps decoded
	done
}

test_calls_pair_with_returns_at_the_true_depth() {
	pdecode --tid 101 "$FIXTURE/stream" >calls
	expect_grep 'kind=unwind' calls
	expect_grep '^call.*kind=signal' calls

	# Between two records, the number of open calls is what the last of them left.
	pdecode --type call,return --fields record,depth calls | awk '
		$1 == "call" && !$2 { open = 0 }
		$1 == "call" && $2 != open++ || $1 == "return" && $2 != --open { print NR; exit 1 }'
	pdecode --type call,return --fields record,depth calls |
		awk '$1 == "call" { print $2 + 1 }' >depths
	awk -F '\t' '{ n = split($2, frame, ";") - 1 } n > last { print n } { last = n }' \
		"$FIXTURE/truth.101" | cmp - depths
}

test_branches_join_the_instructions() {
	pdecode --branches --tid 200 --type branch --fields ip,target "$FIXTURE/stream" |
		grep -v $'\t$' >branches
	awk -F '\t' 'NR == FNR { from[++n] = $1; to[n] = $2; next }
		last == from[i + 1] && $1 == to[i + 1] { i++ } { last = $1 }
		END { exit !(n > 1000 && i == n) }' branches "$FIXTURE/truth.200"
}

test_samples_keep_their_period_across_migration() {
	pdecode --samples 97 --tid 201 --type sample --fields ip,stack "$FIXTURE/stream" |
		cmp - <(awk 'NR % 97 == 0' "$FIXTURE/truth.201" | cut -f 1,2)
	pdecode --samples 97 "$FIXTURE/stream" | pbuildid -q | presult report -f folded >stacks
	expect_grep ';main;dive;dive;dive;' stacks
}

test_summary() {
	pdecode --summary --type count --fields event,tid,value "$FIXTURE/stream" >out
	for tid in 100 101 200 201; do
		printf 'instructions\t%d\t%d\n' $tid "$(wc -l <"$FIXTURE/truth.$tid")"
	done | diff - out
}

test_any_number_of_jobs_and_either_encoding_give_the_same_bytes() {
	local mode
	pctxsw -b "$FIXTURE/stream" >scheduled
	for mode in --calls --branches --samples=101 --summary; do
		pdecode -j 1 $mode "$FIXTURE/stream" >one
		expect_grep '^(call|branch|sample|count)' one
		pdecode -j 2 $mode "$FIXTURE/stream" | cmp - one
		pdecode -j 9 $mode scheduled | grep -Ev '^(thread|slice)' | cmp - one
	done
}

test_all_is_in_order_of_time() {
	pdecode --branches --fields time "$FIXTURE/stream" >moments
	expect_between 1000 "$(sort -u moments | wc -l)" 1e9
	sort -c -n moments
}

test_narrowing_is_the_same_as_filtering() {
	pdecode --type call,return --fields time,tid,ip,depth "$FIXTURE/stream" |
		awk '$1 >= 1500000 && $1 < 2500000 && $2 == 200' >filtered
	[[ -s filtered ]]
	pdecode --type call,return --fields time,tid,ip,depth --tid 200 --time 1500000..2500000 \
		"$FIXTURE/stream" | cmp - filtered
}

test_stable_hides_the_schedule() {
	"$TRACE" --no-truth --threads 2 --seed 1 "$FIXTURE/one" >a
	"$TRACE" --no-truth --threads 2 --seed 2 --mtc "$FIXTURE/one" >b
	cmp -s <(pdecode a) <(pdecode b) && fail 'the schedules do not differ'
	for mode in --calls --branches --samples=50; do
		pdecode --stable $mode a >stable
		expect_grep '^(call|branch|sample)' stable
		pdecode --stable $mode b | cmp - stable
	done
}

test_asm_is_that_of_objdump() {
	need objdump
	pdecode --asm --tid 100 --type insn --fields ip,asm "$FIXTURE/stream" |
		awk '$2 ~ /^(call|ret|push|syscall)$/ { print $1, $2 }' | sort -u >ours
	objdump -d --no-show-raw-insn "$FIXTURE/one" |
		awk '{ sub(/:/, "", $1); print "0x" $1, $2 == "addr32" ? $3 : $2 }' | sort -u >theirs
	expect_between 100 "$(wc -l <ours)" 10000
	expect_eq "$(comm -23 ours theirs)" ''
}

test_memory_does_not_follow_the_trace() {
	skip_if_sanitized 'ASan keeps freed memory'
	need /usr/bin/time
	"$TRACE" --no-truth --passes 1000 --mtc --noise "$FIXTURE/one" >stream
	/usr/bin/time -f %M -o peak pdecode -j 2 --samples 100000 --type sample stream >out
	expect_between 10000000 "$(wc -c <stream)" 1e9
	expect_between 1 "$(<peak)" 14000
}

run_tests
