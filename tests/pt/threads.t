#!/usr/bin/env bash
# Whose each instruction is, what code it meets, and its stack, on hand-written traces.
. tests/harness/test.sh
. tests/pt/maze.sh

INFO_CPU='auxinfo  format=intel_pt  scope=cpu  timemult=1'

# From main to main2, which in the maze takes two branches more than in its twin.
IN_MAZE=(pge:main tnt:nt fup:main2 pgd)
IN_TWIN=(pge:main fup:main2 pgd)

test_one_psb_block_holds_two_processes() {
	{
		echo "$INFO_CPU"
		map 1 && map 2 twin
		turn 0 1 1 100000 200000 && turn 0 2 2 200100 300000 && turn 0 1 5 400000 500000
		aux cpu=0 psb tsc:90000 psbend tsc:150000 "${IN_MAZE[@]}" tsc:250000 "${IN_TWIN[@]}" \
			tsc:450000 pge:main5 pgd
	} | records >stream
	expect_eq "$(show tid,ip --insns)" '1:main 1:main1 1:leaf 1:leaf1 1:leaf2 2:main 2:main1 5:main5'
	expect_path 'main main1' --tid 2
	expect_path 'main main1' --time 200000..400000
	expect_path main5 --time 0.3ms..
}

test_switch_without_a_timestamp_is_inferred() {
	{
		echo "$INFO_CPU"
		map 1
		turn 0 1 1 100000 200000 && turn 0 9 9 200100 210000 && turn 0 1 2 210100 300000
		aux cpu=0 psb tsc:1000 psbend pge:main fup:main1 pgd pge:main1 fup:leaf pgd \
			pge:main5 pgd tsc:900000
	} | records >stream
	expect_eq "$(show tid,ip,time --insns)" '1:main:100000 1:main1:100000 2:main5:210100'
}

test_trace_of_nobody_is_a_gap() {
	{
		echo "$INFO_CPU"
		map 1
		turn 0 1 1 100000 200000
		aux cpu=0 psb tsc:300000 psbend pge:main5 pgd
	} | records >stream
	expect_path '[no-thread@main5]'
}

test_threads_that_are_not_given_stay_out() {
	{
		echo 'thread  pid=1  tid=2  source=given'
		echo "$INFO_CPU  threads=given"
		map 1
		turn 0 1 1 100000 200000 && turn 0 1 2 200100 300000
		aux cpu=0 psb tsc:150000 psbend pge:tx4 pgd tsc:250000 pge:main5 pgd
	} | records >stream
	expect_eq "$(show tid,ip --insns)" 2:main5
}

# Each instruction must also reach pbuildid while its own file is mapped.
expect_files() {
	expect_eq "$(pdecode --insns stream | pbuildid -q | field insn dso | uniq -c | xargs)" "$1"
}

test_exec_a_new_map_and_a_reused_pid_change_the_code() {
	{
		echo "$INFO_CPU"
		map 1
		echo 'switch  time=100  cpu=0  pid=1  tid=1  dir=in'
		echo 'comm  time=200  pid=1  tid=1  name=twin  exec=1'
		map 1 twin 210
		map 1 maze 300
		map 2 twin 350
		echo 'exit  time=400  pid=1  tid=1'
		echo 'fork  time=500  pid=1  tid=1  ppid=2  ptid=2'
		turn 1 1 1 600 700
		aux cpu=1 psb tsc:650 psbend "${IN_TWIN[@]}"
		aux cpu=0 psb tsc:150 psbend "${IN_MAZE[@]}" tsc:250 "${IN_TWIN[@]}" \
			tsc:310 "${IN_MAZE[@]}"
	} | records >stream
	expect_files '5 maze 2 twin 5 maze 2 twin'
	expect_eq "$(pdecode --summary stream | field count value | xargs)" '12 2'
}

test_code_is_found_although_the_clock_lags_behind_its_map() {
	{
		echo 'auxinfo  format=intel_pt  scope=thread  timemult=1'
		map 1 twin 500
		aux 'pid=1  tid=1' psb tsc:100 psbend "${IN_TWIN[@]}" tsc:900
	} | records >stream
	expect_files '2 twin'
	sed -i s/time=500/time=901/ stream
	expect_path '[unmapped@main]'
}

test_thousands_of_maps_and_threads_fit_in_little_memory() {
	local data
	data=$(aux x psb tsc:50000 psbend pge:main5 pgd tsc:60000 pge:main5 pgd)
	{
		echo 'auxinfo  format=intel_pt  scope=thread  timemult=1'
		seq 20000 | awk '{ printf "map  time=%d  pid=7  start=%d  end=%d  path=/jit/%d\n",
			$1, 2^24 + $1, 2^24 + $1 + 1, $1 }'
		map 7 maze 30000
		seq 16385 | sed "s|.*|aux  pid=7  tid=&  ${data##* }|"
	} | records >stream
	[[ -n $SANITIZED ]] || ulimit -v 600000
	expect_status 2 pdecode -j 1 --summary --type count --fields value stream
	expect_grep 'more traced CPUs or threads than the limit of 16384' err
	expect_eq "$(uniq -c out | xargs)" '16384 2'
}

test_fork_inherits_the_stack() {
	{
		echo "$INFO_CPU"
		map 1
		turn 0 1 1 100000 200000
		echo 'fork  time=200000  pid=2  tid=2  ppid=1  ptid=1'
		turn 1 2 2 300000 400000
		aux cpu=0 psb tsc:150000 psbend pge:_start tnt:ntt tip:leaf tnt:nt pgd
		aux cpu=1 psb tsc:350000 psbend pge:main6 tnt:n tip:start1 fup:start1 pgd
	} | records >stream
	expect_eq "$(show stack,truncated --samples 1 --tid 2)" 'start1;main6 start1;main7'
}

test_kernel_entries_are_calls() {
	trace psb mode:64 fup:main5 psbend tip:krelay tnt:n fup:kleaf2 tip:khandler tip:kleaf2 \
		tnt:t tip:ksysret1 tip:main6 fup:main6 pgd
	expect_eq "$(show record,ip,depth,kind)" "$(spaced call:main5:0:syscall call:krelay:1 \
		call:kleaf2:2:interrupt return:kiret1:2:sysret return:kleaf2:1 call:krelay1:1 \
		return:ksysret1:1:unwind return:ksysret1:0:sysret)"
	expect_eq "$(show mode,stack,kdepth --samples 5)" 'kernel:main6;krelay1;kleaf2;khandler:3'
}

forget_vmlinux() { sed -i 's/\tfile=[^\t]*//' stream; }

test_user_code_is_decoded_without_the_kernel() {
	trace psb mode:64 fup:main5 psbend tip:krelay tnt:ntt tip:kleaf tip:main6 tnt:n fup:main7 pgd
	forget_vmlinux
	expect_path 'main5 [no-code@krelay] main6'
}

test_idle_kernel_code_belongs_to_its_cpu() {
	{
		echo 'auxinfo  format=intel_pt  scope=kernel  timemult=1'
		kernel_map
		turn 3 1 1 100000 200000
		aux cpu=3 psb tsc:150000 fup:kleaf psbend tnt:t tsc:300000 tnt:tt fup:kleaf pgd
	} | records >stream
	pdecode --summary --type count stream | tail -n +2 >out
	records <<-EOF | diff - out
		count  event=instructions  value=4  cpu=3
		count  event=instructions  value=2  pid=1  tid=1
	EOF
}

test_retpoline_is_a_call_and_a_return() {
	trace psb mode:64 fup:main4 psbend tip:retpoline tip:leaf tnt:nt pgd
	expect_eq "$(show stack --samples 1)" \
		'main4 main5;retpoline main5;trap;retpoline1 main5;leaf main5;leaf1 main5;leaf2 main5'
}

test_depth_goes_negative_above_the_start() {
	trace psb mode:64 fup:leaf2 psbend tip:main2 tnt:t tip:leaf tnt:nt pgd
	expect_eq "$(show record,depth)" 'return:-1 call:-1 return:-1'
	expect_eq "$(show truncated --samples 7)" 1
}

# During the overflow, relay may have returned and been called from anywhere.
test_a_gap_ends_what_is_known_of_the_stack() {
	trace psb mode:64 fup:_start psbend tnt:ntt tip:relay tnt:t ovf fup:leaf1 tnt:n tip:relay1 \
		tip:leaf fup:leaf1 pgd
	expect_eq "$(show stack,truncated --samples 1 | sed 's/.*\[overflow@leaf\] //')" \
		'leaf1:1 leaf2:1 relay1:1 relay2;leaf:1'
}

test_a_gap_within_the_kernel_spares_the_stack() {
	trace psb mode:64 fup:_start psbend tnt:ntt tip:leaf tnt:nt tip:krelay tnt:ntt tip:main6 \
		tnt:n fup:main7 pgd
	forget_vmlinux
	expect_eq "$(show stack,truncated --samples 1 | sed 's/.*\[no-code@krelay\] //')" 'start1;main6'
}

# main has been called from _start, and from itself.
test_hidden_frames_come_back_only_if_one_chain_leads_there() {
	trace psb mode:64 fup:_start psbend tnt:ntt tip:main tnt:ntt tip:leaf tnt:nt tip:krelay \
		tnt:ntt tip:main6 tnt:n fup:main7 pgd
	forget_vmlinux
	expect_eq "$(show stack,truncated --samples 1 | sed 's/.*\[no-code@krelay\] //')" main6:1
}

test_stack_deeper_than_the_limit_keeps_its_depths() {
	local calls
	calls=$(printf 'tip:main4 %.0s' {1..5000})
	# shellcheck disable=SC2086
	trace psb mode:64 fup:_start psbend tnt:ntt $calls tip:leaf tnt:nt pgd
	expect_eq "$(pdecode stream | field return depth | tail -n 1)" 5001
	pdecode --samples 1 stream | tail -n 1 >last
	expect_grep truncated=1 last
}

run_tests
