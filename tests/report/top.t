#!/usr/bin/env bash
# presult top, in tmux.
. tests/harness/test.sh
. tests/report/lib.sh

tmux() { command tmux -S "$PWD/socket" -f /dev/null -u "$@"; }
keys() { tmux send-keys "$@"; }
screen() { tmux capture-pane -p >screen.txt; }
shows() { screen && tr -s ' \n' ' ' <screen.txt | grep -E -- "$1" >/dev/null; }
lacks() { ! shows "$1"; }
has_size() { [[ $(stty -F "$(tmux display -p '#{pane_tty}')" size) == "$1" ]]; }
hwm() { awk '/^VmHWM/ { print $2 }' "/proc/$(<pid)/status"; }

# Starts top on the stream that is written to descriptor 3. It leaves its status in `status`.
start() {
	need tmux
	mkfifo stream
	cat >session <<-EOF
		echo before
		stty -g >modes.before
		sh -c 'echo \$\$ >pid; exec presult top --delay 20ms $* <stream'
		echo \$? >status.new
		stty -g >modes.after
		mv status.new status
		read -r
	EOF
	trap 'tmux kill-server' EXIT
	tmux new-session -d -x 100 -y 20 bash session
	exec 3>stream
	wait_for shows 'No samples'
}

expect_restored() {
	wait_for test -e status
	expect_eq "$(<status)" "$1"
	cmp modes.before modes.after
	wait_for shows '^before'
	expect_eq "$(tmux display -p '#{alternate_on} #{cursor_flag}')" '0 1'
}

test_functions_callers_threads_and_waits() {
	start --window 1h
	{ profile && samples 1 'main;nap' event=off-cpu state=blocked; } >&3
	wait_for shows '50.00% 70.00% 50 ms parse app 30.00% 30.00% 30 ms memcpy libc.so.6'
	keys Down Enter
	wait_for shows 'Callers of memcpy.* 20 ms parse app .* 10 ms walk'
	keys Left / w a Enter
	wait_for shows 'Library 15.00% 25.00% 15 ms walk app Filter: wa '
	keys Left t
	wait_for shows '75 ms app 7 .* 25 ms worker 8'
	keys w
	wait_for shows '100.00% 1 ms nap'
	keys q
	expect_restored 0
}

test_old_samples_fade_unless_it_is_paused() {
	start --window 1000
	samples 5 'main;old' >&3
	wait_for shows 'old app'
	keys Space
	wait_for shows Paused
	now=2000000000000 samples 5 'main;new' >&3
	keys s
	wait_for shows 'Total\*.* old app'
	keys Space
	wait_for shows 'new app'
	lacks old
}

test_a_resize_and_a_name_that_would_drive_the_terminal() {
	start --window 1h
	samples 5 "main;\x1b[2J$(printf 'long%.0s' {1..40})end" >&3
	wait_for shows '\\x1b\[2Jlong.*\.\.\..*longend app'
	tmux resize-window -x 12 -y 3
	wait_for has_size '3 12'
	tmux resize-window -x 240 -y 30
	wait_for shows "$(printf 'long%.0s' {1..40})end app"
}

test_a_signal_restores_the_terminal() {
	start
	kill -HUP "$(<pid)"
	expect_restored 129
}

test_a_bad_stream_restores_the_terminal() {
	start
	printf 'sample\ttime=soon\n' >&3
	expect_restored 2
	shows 'line 1'
}

test_an_hour_takes_no_more_memory_than_its_first_minutes() {
	skip_if_sanitized 'the sanitizer holds on to what is freed'
	minutes() {
		awk -v from="$1" -v to="$2" 'BEGIN { for (i = from * 3000; i < to * 3000; i++)
			printf "sample\ttime=%d0000000\tframes=main;f%d\n", 2 * i, i }' >&3
		wait_for shows "f$(($2 * 3000 - 1)) "
	}
	start
	keys / 9 9 9 Enter
	minutes 0 6
	early=$(hwm)
	minutes 6 60
	expect_between 1 "$(hwm)" $((early * 5 / 4))
}

test_it_needs_a_terminal() {
	expect_status 2 presult top
	expect_grep 'needs a terminal' err
}

run_tests
