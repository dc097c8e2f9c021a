#!/usr/bin/env bash
# Capturing a command: the main job, and every way in which a workload can end.
# shellcheck source=tests/capture/common.sh
. "$(dirname "$0")/common.sh"

WARM_CACHE=1

# In turns, so that a spell of other load falls on both. Totals take in reading the clock.
SPLIT='split 100 split 100 split 100 split 100 split 100 split 100 split 100 split 100'

# As shares of the two together: on a loaded machine, start-up and the kernel can take any part.
expect_70_30() {
	expect_between 62 "$(awk '$6 == "seventy" { a = $2 } $6 == "thirty" { b = $2 }
		END { print 100 * a / (a + b) }' "$1")" 78
}

test_seventy_thirty() {
	# shellcheck disable=SC2086
	pcapture -- "$FIXTURE/workload" $SPLIT | pbuildid | presult report >table
	expect_70_30 table
}

test_seventy_thirty_as_nobody() {
	need_ordinary_user
	as_nobody bash -o pipefail -c \
		"pcapture -- workload $SPLIT | pbuildid | presult report" >report
	expect_70_30 report
}

test_ordinary_user_gets_no_kernel_addresses() {
	need_paranoid_2
	as_nobody pcapture --text -o raw -- workload memory 64 burn 50
	expect_eq "$(field event modifiers raw)" u
	refute_grep 'mode=kernel|kdepth=|pid=-1' raw
	has_samples 20 raw
}

test_records_describe_the_run() {
	pcapture --text -o raw -n 'my name' --set a=1 --set b='x y' --set a=2 -- "$FIXTURE/workload" burn 50 "it's"
	expect_eq "$(field run name raw)" 'my name'
	expect_eq "$(field run cmd raw)" "$FIXTURE/workload burn 50 'it'\\\\''s'"
	expect_eq "$(field run config.a raw),$(field run config.b raw)" '2,x y'
	expect_eq "$(field run host raw) $(field run scope raw)" "$(uname -n) command"
	expect_eq "$(field event freq raw) $(field event callgraph raw)" '999 dwarf'
	expect_eq "$(field end status raw)" 0
	expect_eq "$(stat -c %a raw)" 600
	expect_time_order raw
}

test_the_environment_may_choose_the_event() {
	expect_eq "$(PCAPTURE_EVENT=task-clock pcapture -- true | field event name)" task-clock
	expect_eq "$(PCAPTURE_EVENT=task-clock pcapture -e cpu-clock -- true | field event name)" cpu-clock
	PCAPTURE_EVENT=nonsense expect_status 125 pcapture -- true
	expect_grep 'PCAPTURE_EVENT: nonsense: no such event' err
}

test_fallback_to_the_clock_is_told() {
	[[ ! ${PCAPTURE_EVENT-} ]] || skip 'this machine counts cycles'
	pcapture --text -o raw -- true 2>err
	expect_eq "$(field event name raw)" cpu-clock
	expect_grep 'cannot sample cycles; using cpu-clock' err
	expect_status 0 pcapture -q -- true
	expect_eq "$(<err)" ''
	expect_status 125 pcapture -e cycles -- touch ran
	expect_grep 'cycles: this machine cannot' err
	[[ ! -e ran ]]
	expect_status 0 pcapture --count -e cycles -- true
	expect_grep $'^count\tevent=cycles\t.*reason=not supported' out
	expect_eq "$(count_of cycles out)" ''
}

test_workload_output_stays_out_of_the_stream() {
	expect_status 0 pcapture -q -- echo hello
	expect_eq "$(<err)" hello
	pdecode out >/dev/null
	expect_status 0 pcapture -q -o /dev/stdout -- echo hello
	expect_eq "$(<err)" hello
	expect_status 0 pcapture -q --text -o raw -- cat <<<hello
	expect_eq "$(<out)" hello
}

test_workload_inherits_nothing_of_ours() {
	local probe='ls /proc/self/fd; grep "^Sig[BI]" /proc/self/status; ulimit -Sn; ulimit -Sl; nice'
	ulimit -Sn 200
	ulimit -Sl 0
	expect_eq "$(pcapture -q --text -o raw -- bash -c "$probe")" "$(bash -c "$probe")"
}

test_workload_that_fails() {
	expect_status 3 pcapture -- sh -c 'exit 3'
	expect_eq "$(pdecode out | field end status)" 3
}

test_workload_that_is_killed() {
	expect_status 137 pcapture -- sh -c 'kill -KILL $$'
	expect_eq "$(pdecode out | field end signal)" 9
}

test_workload_that_cannot_be_run() {
	expect_status 127 pcapture -- ./missing
	expect_grep 'cannot run ./missing: No such file' err
	expect_eq "$(pdecode out | field end status)" 127
	touch plain
	expect_status 126 pcapture --count -- ./plain
	expect_eq "$(pdecode out | field end status)" 126
	expect_status 125 pcapture -e no-such-event -- true
	expect_eq "$(pdecode out | field end status)" 125
}

test_old_file_survives_a_failed_start() {
	echo precious >raw
	expect_status 127 pcapture --text -o raw -- ./missing
	expect_status 125 pcapture --text -o raw -e no-such-event -- true
	expect_status 125 pcapture --text -o raw --prepare false -- true
	expect_eq "$(<raw)" precious
	pcapture --text -o raw -- true
	expect_eq "$(field end status raw) $(stat -c %a raw)" '0 600'
}

test_ctrl_c_on_the_pipeline_prints_the_report() {
	need script
	local line="pcapture -- $FIXTURE/workload burn 100 announce ready burn 60000"
	{ wait_for test -e ready && printf '\003' && wait_for test -s status; } |
		SHELL=$BASH script -qec "trap : INT; $line | pbuildid | presult report >report
			echo \${PIPESTATUS[*]} >status" /dev/null >terminal
	expect_eq "$(<status)" '0 0 0'
	expect_grep ' hot ' report
}

test_signal_ends_the_capture_and_the_workload() {
	local signal
	for signal in INT TERM; do
		rm -f ready
		pcapture --text -o raw -- sh -c "$FIXTURE/workload burn 50 announce ready burn 60000; :" &
		wait_for test -e ready
		kill -$signal $!
		wait $!
		expect_eq "$(field end stopped raw) $(field end status raw)" 'interrupt 0'
		expect_grep 'event=wall-time' raw
		wait_for is_dead "$(field fork pid raw)"
	done
}

is_dead() { ! grep -qs '^State:.[RS]' "/proc/$1/status"; }

# By the clock of the records. No load can make a span from here too short.
now() { pcapture -q --count -- true | field end time; }

test_duration_ends_the_workload() {
	local start
	start=$(now)
	expect_status 0 pcapture -d 0.2 -- sleep 600
	expect_eq "$(field end stopped out)" duration
	expect_between 200e6 $(($(field end time out) - start)) 500e9
}

test_closed_pipe_is_silent() {
	{ pcapture -q -- "$FIXTURE/workload" burn 60000 2>err || echo $? >status; } | head -n 1
	expect_eq "$(<status)$(<err)" 141
}

test_children_are_followed() {
	pcapture --text -o raw -- sh -c "$FIXTURE/workload burn 100 & $FIXTURE/workload burn 100; wait"
	expect_eq "$(pbuildid raw | grep -w sym=hot | field sample pid | sort -u | wc -l)" 2
	expect_between 180e6 $(($(count_of user-time raw) + $(count_of system-time raw))) 600e6
}

test_several_events_and_a_fixed_period() {
	pcapture --text -o raw -g none -e page-faults/period=100/,task-clock -- \
		"$FIXTURE/workload" memory 40 burn 50
	expect_between 98 "$(grep ^sample raw | grep -c event=page-faults)" 108
	expect_between 30 "$(grep ^sample raw | grep -c event=task-clock)" 2000
	refute_grep 'stack=' raw
}

test_counts_agree_with_perf() {
	need perf
	local want
	want=$(perf stat -x, -e page-faults -- "$FIXTURE/workload" memory 40 2>&1 | cut -d, -f1)
	pcapture --count -o raw -e '{task-clock,page-faults}' -- "$FIXTURE/workload" memory 40
	expect_between $((want - 20)) "$(count_of page-faults raw)" $((want + 20))
	refute_grep '^(sample|map)' raw
}

test_events_from_standard_input() {
	pevents page-faults | pcapture -e - --count -o raw -- "$FIXTURE/workload" memory 4
	expect_between 1024 "$(count_of page-faults raw)" 1300
	expect_status 125 pcapture -e - -- true
	expect_grep 'no event records' err
}

test_delay_leaves_the_start_out() {
	pcapture --delay 600 --text -o raw -- "$FIXTURE/workload" burn 50 2>err
	expect_eq "$(samples raw)" 0
	expect_grep 'nothing was measured' err
	local start
	start=$(now)
	pcapture --delay 0.4 --text -o raw -- "$FIXTURE/workload" naps 10 burn 500
	expect_between 50 "$(share hot raw)" 100
	expect_between 400e6 $(($(field sample time raw | sed 1q) - start)) 500e9
}

# The marks show the script that the order before them has been carried out.
test_control_fifo() {
	cat >script <<-EOF
		order() { printf '%s\nmark %s now\n' \$1 \$1 >fifo; until grep -q "\$1 now" raw; do sleep 0.02; done; }
		$FIXTURE/workload split 50; order enable
		$FIXTURE/workload burn 100; echo nonsense >fifo; order disable
		$FIXTURE/workload split 50
	EOF
	pcapture --control fifo --text -o raw -- sh script 2>err
	pbuildid raw >named
	expect_grep sym=hot named
	refute_grep 'sym=(seventy|thirty)' named
	expect_eq "$(field mark name raw)" $'enable now\ndisable now'
	expect_grep "ignoring 'nonsense'" err
	expect_time_order raw
	[[ ! -e fifo ]]
}

test_deep_recursion_reaches_main() {
	pcapture -- "$FIXTURE/workload" recurse 200 | pbuildid | grep -w sym=hot >named
	expect_eq "$(grep -vc ';main;recurse;' named)" 0
	expect_eq "$(sed 1q named | grep -o recurse | wc -l)" 201
}

test_largest_records_wrap_whole() {
	pcapture --text -o raw --stack-size 60K --buffer 512K -- \
		"$FIXTURE/workload" recurse 400 recurse 400 recurse 400
	pbuildid raw | grep -w sym=hot >named
	expect_between 20 "$(wc -l <named)" 1000
	expect_eq "$(grep -vc ';main;recurse;' named)" 0
}

test_environment_is_not_copied() {
	SECRET=swordfish pcapture -b -o raw -- "$FIXTURE/workload" burn 50
	pdecode raw | grep ^sample | tail -n 20 | field sample ustack >stacks
	expect_eq "$(wc -l <stacks)" 20
	while read -r stack; do base64 -d <<<"$stack"; done <stacks >memory
	refute_grep swordfish memory
}

test_switches_and_their_stacks() {
	need_root
	pcapture --switch --text -o raw -- "$FIXTURE/workload" naps 5
	expect_between 5 "$(grep -c 'dir=out' raw)" 500
	expect_eq "$(grep ^sample raw | grep -c event=context-switches)" "$(grep -c 'dir=out' raw)"
	expect_between 5 "$(pbuildid raw | grep event=context-switches | grep -c ';main;naps;')" 500
	expect_time_order raw
}

test_switches_without_privilege_say_what_is_missing() {
	need_paranoid_2
	as_nobody pcapture --switch --text -o raw -- workload naps 5 2>err
	expect_between 5 "$(grep -c 'dir=out' raw)" 500
	expect_grep 'switches will have no stacks.*perf_event_paranoid=1' err
	refute_grep 'context-switches.*mode=kernel' raw
}

test_refusals_name_their_cause() {
	expect_status 125 workload sandbox pcapture -- true
	expect_grep 'a seccomp filter blocks perf_event_open' err
	expect_eq "$(field end status out)" 125
	expect_status 0 workload sandbox pcapture --count -- true
	expect_grep seccomp err
	expect_grep event=wall-time out
}

test_refusals_for_an_ordinary_user() {
	need_paranoid_2
	sleep 600 &
	expect_status 125 as_nobody pcapture -p $! -d 0.1
	expect_grep "process $! is another user's" err
	expect_status 125 as_nobody pcapture -a -d 0.1
	expect_grep 'perf_event_paranoid is 2, which forbids watching whole CPUs' err
	expect_status 125 as_nobody pcapture --count -e context-switches -- true
	expect_grep 'context-switches: .*forbids events in the kernel' err
}

test_a_terminal_gets_a_file_and_the_next_line() {
	need script
	echo precious >capture.pp
	on_terminal "pcapture -q -- $FIXTURE/workload burn 30" >screen
	expect_eq "$(<capture.pp) $(wc -l <screen)" 'precious 2'
	bash -o pipefail -c "$(tr -d '\r' <screen | sed -n 's/^pcapture:  *\(pbuildid capture-2.pp .*\)/\1/p')" >report
	expect_grep ' hot ' report
	on_terminal 'pcapture ./missing' >screen || true
	[[ ! -e capture-3.pp ]] || fail 'a failed start has left a file'
	on_terminal 'pcapture --count -o - true' >screen
	expect_grep event=wall-time screen
}

test_misuse() {
	local words
	for words in '' '-F 1 -c 1 true' '-p 1 -a' '-r 2 -a' '--set novalue true' '-d 0 true' \
		'--count -g fp true' '--stack-size 1M true' '-g lbr true' '-p x' '-r 0 true' \
		'-r 2 --budget 1 true' '--simulate -F 9 true' '--accept-status 256 true' '--vary a true'; do
		# shellcheck disable=SC2086
		expect_status 125 pcapture $words
		expect_grep '^pcapture: ' err
	done
	expect_status 125 pcapture --base "'" true
	expect_status 2 pcapture -i file -- true
}

run_tests
