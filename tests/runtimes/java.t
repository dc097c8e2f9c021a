#!/usr/bin/env bash
# The methods of a JVM among the native frames.
# shellcheck source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	need_x86
	need java javac
	need_perf_events
	once javac -J-XX:TieredStopAtLevel=1 -Xlint:-options --release 8 -d . "$PROGRAMS/Work.java"
	cp "$made"/* .
}

HOT_LINE=$(cd "$PROGRAMS" && place_of 'the hot line' Work.java)

expect_work() {
	expect_callers 'Work.mix\(long\)' 'JavaMain;.*;Work.main;Work.round;Work.mix\(String\);Work.mix\(long\)' 90
	expect_callers 'Work.fib' ';Work.main;Work.round(;Work.fib)+(;|$)' 90
	expect_callers 'Work.*;deflate(;|$)' ';Work.main;Work.round;Work.zip;java.util.zip.Deflater.deflate.*;Java_java_util_zip'
	refute_grep 'Work.main;Work.(fib|zip|mix)|Work.(fib|zip);Work.mix|Work.(mix[^;]*|zip);Work.fib' stacks
	expect_whole 'Work\.' 90
}

# start_java OPTION...
start_java() {
	java "$@" -cp "$FIXTURE" Work 60000 >printed 2>&1 &
	jvm=$!
	wait_for test -e ready
}

# As Yama does to an ordinary user who attaches.
profile_without_reading() {
	need_strace
	strace -o /dev/null -e inject=process_vm_readv:error=EPERM -e process_vm_readv \
		pcapture -o raw -p "$jvm" -- sh -c "$(for_ticks "$jvm" "$1")" 2>err
	name_raw
	expect_grep 'we may not read its memory' err
	[[ ! -e /tmp/.attach_pid$jvm && ! -e /tmp/perf-$jvm.map ]] || fail 'a file is left'
	kill -0 "$jvm"
	expect_eq "$(cat printed)" ''
}

test_each_version_through_a_script_with_its_options_and_output() {
	for java in java ${JAVAS-}; do
		echo "$java"
		rm -f ready
		profile -- sh -c "$java -Dword=kept -cp $FIXTURE Work 600; true"
		expect_work
		expect_eq "$(commonest 'Work.mix(long)' src)" "$HOT_LINE"
		expect_eq "$(cat out err)" kept
	done
}

test_interpreted_methods() {
	profile -- java -Xint -cp "$FIXTURE" Work 400
	expect_callers 'Work.mix\(long\)' 'JavaMain;.*;Work.main;Work.round;Work.mix\(String\);Work.mix\(long\)' 95
	expect_eq "$(commonest 'Work.mix(long)' src)" "$HOT_LINE"
}

test_running_one_that_takes_no_signals() {
	start_java -Xrs -XX:+DisableAttachMechanism
	profile -p "$jvm" -- sh -c "$(for_ticks "$jvm" 30)"
	expect_callers 'Work.fib' 'JavaMain;.*;Work.main;Work.round(;Work.fib)+(;|$)' 90
	expect_eq "$(cat printed)" ''
}

test_attach_mechanism_where_memory_is_closed() {
	start_java -XX:+PreserveFramePointer
	profile_without_reading 60
	expect_samples 'JavaMain;.*Work.fib\(int\);Work.fib\(int\)'
}

test_no_signal_for_one_that_is_not_ready() {
	for option in -Xrs -XX:+DisableAttachMechanism; do
		rm -f ready
		start_java $option
		profile_without_reading 10
		kill "$jvm"
		rm -f "/tmp/.java_pid$jvm" "/tmp/hsperfdata_$(id -un)/$jvm"
	done
}

run_tests
