#!/usr/bin/env bash
# Lose nothing: kills, slow readers, full disks and low limits.
# shellcheck source=tests/capture/common.sh
. "$(dirname "$0")/common.sh"

WARM_CACHE=1

# Whatever the workload did before it fell idle must reach the file without our exit.
test_sigkill_leaves_a_readable_cut() {
	local file
	for file in raw raw.gz raw.zst; do
		pcapture -b -o $file -- "$FIXTURE/workload" burn 100 await "go-$file" &
		wait_for is_readable $file 90
		kill -KILL $!
		wait $! || true
		touch "go-$file"
		expect_status 2 pdecode $file
		expect_grep cut err
		has_samples 90 out
	done
}

# What a capture leaves if it is killed before its first byte.
test_an_empty_input_is_no_success() {
	local tool
	echo precious >old.svg
	for tool in pbuildid pctxsw pdecode 'pdecode --annotate main' 'pfetch debuginfo' 'presult cat' \
		'presult report' 'presult regression' 'presult report -o old.svg'; do
		# shellcheck disable=SC2086
		expect_status 2 $tool
		expect_grep 'standard input(: no results| is empty)' err
	done
	expect_eq "$(<old.svg)" precious
}

is_readable() { { pdecode "$1" 2>/dev/null || true; } >seen && has_samples "$2" seen; }

test_sigkill_while_compressing() {
	pcapture -F 10000 -o raw.zst -- "$FIXTURE/workload" burn 60000 &
	wait_for is_readable raw.zst 1000
	kill -KILL $! "$(field comm pid seen | uniq)"
	wait $! || true
	expect_status 2 pbuildid raw.zst
	expect_between 900 "$(grep -c sym=hot out)" 1e6
}

# The reader sleeps until the workload is done, behind far more than memory holds.
test_sleeping_reader_loses_nothing() {
	need_root
	pcapture -F 10000 --stack-size 8K --buffer 64M -- \
		"$FIXTURE/workload" recurse 40 recurse 40 burn 2800 announce finished |
		{ wait_for test -e finished && cat; } >raw
	expect_eq "$(field end lost raw)" 0
	expect_between $((16 << 20)) "$(wc -c <raw)" 4e9
	expect_between 27000 "$(pbuildid raw | samples)" 1e6
	expect_time_order raw
}

expect_losses_add_up() {
	expect_between 1 "$(field end lost "$1")" 1e9
	expect_eq "$(field lost count "$1" | awk '{ sum += $1 } END { print sum }')" "$(field end lost "$1")"
	expect_grep 'records were lost' err
}

test_past_the_spool_cap_losses_are_told() {
	pcapture --spool 1M -e page-faults -c 1 -g fp --buffer 4M -- \
		"$FIXTURE/workload" memory 100 naps 5 announce finished 2>err |
		{ wait_for test -e finished && cat; } >raw
	expect_grep 'reason=spool full' raw
	expect_losses_add_up raw
	expect_eq $(($(samples raw) + $(field end lost raw))) "$(count_of page-faults raw)"
}

test_losses_in_the_kernel_are_told() {
	pcapture --buffer 16K -g fp --text -o raw -- "$FIXTURE/workload" announce ready await go burn 500 \
		announce finished 2>err &
	wait_for test -e ready
	kill -STOP $!
	touch go
	wait_for test -e finished
	kill -CONT $!
	wait $!
	[[ $(uname -r) != [45].* ]] || skip 'this kernel does not count the last losses'
	expect_losses_add_up raw
}

test_full_disk() {
	need_namespaces
	mkdir small
	expect_status 125 unshare -m sh -c "mount -t tmpfs -o size=256k none small
		pcapture --text -o small/raw -- $FIXTURE/workload burn 60000; status=\$?
		cp small/raw .; exit \$status"
	expect_eq "$(grep -c 'small/raw: cannot write: No space left on device; free some' err)" 1
	expect_status 2 pdecode raw
	has_samples 20 out
}

test_failed_last_write_is_trouble() {
	expect_status 125 pcapture -o /dev/full -- true
	expect_grep 'No space left' err
	expect_status 125 pcapture -q -r 2 -o /dev/full -- true
	expect_grep 'No space left' err
}

test_thousand_short_processes() {
	# shellcheck disable=SC2016
	pcapture --buffer 32M --text -o raw -- \
		bash -c 'for ((i = 0; i < 1000; i++)); do "$0"; done' "$FIXTURE/workload"
	expect_eq "$(field end lost raw)" 0
	expect_eq "$(grep -c ^fork raw) $(grep -c ^exit raw)" '1000 1001'
	expect_eq "$(grep -c "path=$FIXTURE/workload.buildid=" raw)" 1000
	expect_time_order raw
}

attach_to_600_threads() {
	"$FIXTURE/workload" threads 600 &
	wait_for test -e born
	(ulimit -n 64 && exec pcapture -p $! --text -o raw "$@") &
	wait_for test -s raw
	touch go
	wait $!
}

test_600_threads_sampled_under_a_low_descriptor_limit() {
	attach_to_600_threads -g fp
	expect_between 590 "$(pbuildid raw | grep -w sym=hot | field sample tid | sort -u | wc -l)" 600
}

test_600_threads_counted_under_a_low_descriptor_limit() {
	attach_to_600_threads --count -e task-clock
	expect_between 1.75e9 "$(count_of task-clock raw)" 3.5e9
}

# The allowance belongs to the user, so this one is made up to have it alone.
test_two_unprivileged_captures_without_locked_memory() {
	need_ordinary_user
	local name user=$((70000 + $$ % 10000))
	chmod a+rwx .
	for name in one two; do
		(ulimit -l 0 && XDG_CACHE_HOME=$PWD/cache exec setpriv --reuid=$user --regid=$user \
			--clear-groups "$(public_tools)/pcapture" --text -o $name -- \
			"$FIXTURE/workload" announce $name-ready await go burn 200) &
		wait_for test -e $name-ready
	done
	touch go
	wait
	for name in one two; do
		expect_eq "$(field end status $name)" 0
		expect_between 80 "$(share hot $name)" 100
	done
}

run_tests
