#!/usr/bin/env bash
# presult report --tree and --reverse, lists of keys, weights, and what a terminal gets.
. tests/harness/test.sh
. tests/report/lib.sh

LONG=$(printf 'std::vector<%.0s' {1..20})'int>::push_back'

setup() { profile >in; }

tree() { presult report -q -f tsv --tree "$@" | columns depth name total self; }

# drawn OPTION...: the last column of the tree for people.
drawn() { presult report -q --section profile --tree "$@" | sed -En 's/^ *[0-9.]+%.* m?s +(█|▉|▊|▋|▌|▍|▎|▏)* +//p'; }

test_totals_and_self_heaviest_first() {
	expect_eq "$(tree "$FIXTURE/in")" "$(printf '%s|' '0 app 75.00 0.00' '1 main 75.00 5.00' \
		'2 parse 70.00 50.00' '3 memcpy 20.00 20.00' '0 worker 25.00 0.00' '1 main 25.00 0.00' \
		'2 walk 25.00 15.00')3 memcpy 10.00 10.00"
}

test_chains_share_a_row_and_recursion_is_folded() {
	drawn "$FIXTURE/in" | diff - <(printf '%s\n' 'app > main' '└ parse' '└ memcpy' \
		'worker > main > walk (recursive)' '└ memcpy')
}

test_mutual_recursion_keeps_each_function() {
	{ samples 1 'main;a;b;a;b;a;b;leaf' && samples 1 'main;a;b;leaf'; } >in
	expect_eq "$(presult report -f tsv --tree in | columns name total recursive)" \
		'app 100.00 false|main 100.00 false|a 100.00 true|b 100.00 false|leaf 100.00 false'
}

test_reverse_starts_from_the_leaves() {
	expect_eq "$(tree --reverse --focus memcpy "$FIXTURE/in" | cut -d'|' -f1-2,5)" \
		'0 memcpy 100.00 100.00|1 parse 66.67 0.00|1 walk 33.33 0.00'
}

test_reverse_starts_a_wait_where_it_entered_the_kernel() {
	samples 1 'main;read;sys_read;schedule' 'dsos=app;libc;[kernel];[kernel]' state=blocked event=off-cpu >in
	expect_eq "$(drawn --reverse in)" 'read < main < app'
}

test_small_branches_are_pruned() {
	{ samples 300 'main;hot' && samples 30 'main;warm' && samples 1 'main;cold'; } >in
	expect_eq "$(drawn in | xargs)" 'app > main ├ hot └ warm'
	expect_eq "$(drawn --limit 0 in | xargs)" 'app > main ├ hot ├ warm └ cold'
	expect_eq "$(drawn --limit 2 in | xargs)" 'app > main └ hot'
}

test_a_terminal_gets_rows_that_fit() {
	local options
	{ samples 5 "main;a$LONG;b$LONG;c;d$LONG" && samples 2 "main;$LONG;e"; } >in
	for options in '' --tree --reverse; do
		NO_COLOR=1 on_terminal "stty cols 80; presult report -q --section profile $options in" >out
		expect_between 60 "$(tr -d '\r' <out | wc -L)" 80
		expect_grep 'dstd::.*\.\.\..*_back' out
		presult report --section profile $options in | grep -F "d$LONG" >/dev/null
	done
}

test_a_comparison_has_the_tree_of_what_was_added() {
	slower >both
	expect_status 1 presult regression -f tsv --tree both
	expect_eq "$(columns name added self <out)" 'main 30000000 0|checksum 30000000 30000000'
	expect_status 1 presult regression --tree both
	expect_grep '^\+30 ms +\+30 ms +\+300.0% .* checksum$' out
}

test_by_a_list_of_keys() {
	expect_eq "$(presult report -f tsv --by tid,sym --focus memcpy "$FIXTURE/in" | columns tid name samples)" \
		'7 memcpy 20|8 memcpy 10|7 main 0|7 parse 0|8 main 0|8 walk 0'
	expect_eq "$(presult report -f tsv --by host,tid "$FIXTURE/in" | columns host name comm self)" \
		'one 7 app 75.00|one 8 worker 25.00'
	expect_eq "$(presult report -f tsv --by line,tid -l 2 "$FIXTURE/in" | columns tid name sym)" \
		'7 parse.c:10 parse|7 memcpy.S:5 memcpy'
	expect_grep '^one;8;worker;main;walk;memcpy 10$' <(presult report -f folded --by host,tid "$FIXTURE/in")
	expect_status 2 presult report --by tid,nonsense "$FIXTURE/in"
}

test_weight_by_a_field_of_a_tracepoint() {
	local fields=(event=kmem:kmalloc period=1)
	{
		samples 9 'main;small' "${fields[@]}" arg.bytes=16 arg.name=x
		samples 1 'main;large' "${fields[@]}" arg.bytes=0x1000
		samples 1 'main;failed' "${fields[@]}" arg.bytes=-12
	} >in
	expect_eq "$(presult report -f tsv -l 2 --weight bytes in | columns name period)" 'large 4096|small 144'
	expect_eq "$(presult report -f folded --weight arg.bytes --focus small in)" 'app;main;small 144'
	expect_status 2 presult report --weight name in
	expect_grep 'no whole number' err
	expect_status 2 presult report --weight size in
	expect_grep "no sample has a field 'size'" err
}

test_a_report_of_addresses_starts_with_what_is_missing() {
	expect_grep '^pbuildid is missing' <(presult report <<<$'sample\tip=0x1000' | head -n 1)
	refute_grep pbuildid <(presult report "$FIXTURE/in")
}

test_a_flame_graph_of_many_stacks_is_small() {
	need xmllint
	scattered 19000 | presult report -q -o f.svg
	expect_between 100000 "$(wc -c <f.svg)" 3000000
	expect_grep 'frames under 0.0[0-9]% are not drawn' f.svg
	expect_eq "$(xpath 'string(//g[@data-name="main"]/title)' f.svg)" 'main (app, 19 s, 100.00%)'
}

test_a_wait_shows_the_programs_own_function() {
	samples 1 'main;serve_a_request;transfer;pthread_mutex_lock;futex_wait;do_futex;schedule' \
		'dsos=app;app;app;libc.so.6;libc.so.6;[kernel.kallsyms];[kernel.kallsyms]' \
		event=off-cpu state=blocked lock=big_lock src=bank.c:14 >in
	expect_eq "$(presult report --by line -f tsv in | columns name sym)" 'bank.c:14 transfer'
	need script
	NO_COLOR=1 on_terminal 'stty cols 80; presult report --by lock --tree in' >out
	expect_grep '  big_lock.?$' out
	expect_grep ' > transfer.?$' out
}

test_a_tree_of_callers_points_at_them() {
	samples 1 'main;parse;memcpy' | presult report --callers parse --tree >out
	expect_grep ' parse < main$' out
	refute_grep Self out
}

run_tests
