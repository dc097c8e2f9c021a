#!/usr/bin/env bash
# Python's functions among the native ones.
# shellcheck source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

PYTHON=/usr/bin/python3
PAIRS=$PROGRAMS/pairs.py

is_at_least() { "$1" -c "import sys; sys.exit(sys.version_info < (3, $2))"; }

setup() {
	need_perf_events
	is_at_least $PYTHON 11 || skip 'needs Python 3.11'
}

expect_no_mix_up() {
	expect_callers ';squeeze(;|$)' ';work;left;squeeze(;|$)'
	expect_callers ';digest(;|$)' ';work;right;digest(;|$)'
	refute_grep 'work;.*(right|__init__|ask).*deflate|work;.*(left|__init__|ask).*PBKDF2' stacks
}

expect_pairs() {
	expect_no_mix_up
	expect_samples ';work;left;squeeze;.*deflate'
	expect_callers 'squares' ';work;Größe.__init__;squares'
	expect_callers 'squares' 'squares$' 60
	expect_eq "$(commonest squares dso)" pairs.py
	expect_eq "$(commonest squares src)" "$(place_of 'the hot line' "$PAIRS")"
	expect_whole ';work' 95
}

test_each_build_with_threads_generators_and_extensions() {
	for python in $PYTHON ${PYTHONS-}; do
		echo "$python"
		profile -- "$python" "$PAIRS" 0.3 thread
		expect_pairs
		expect_samples '^<module> \(pairs.py\);work;'
		expect_samples '^Thread._bootstrap;Thread._bootstrap_inner;Thread.run;work;'
	done
}

test_kernel_frames_are_below_the_line_that_called() {
	need_root
	profile -- $PYTHON -c $'import os, time\nwhile time.process_time() < .2: os.stat("/")'
	expect_callers 'vfs_f?stat' '^<module> \(<string>\);.*stat' 80
}

test_forked_child_of_a_script() {
	profile -- sh -c "$PYTHON $PAIRS 0.3 fork; true"
	expect_pairs
}

test_attached_to() {
	$PYTHON "$PAIRS" 60 ready &
	wait_for test -e ready
	profile -p $! -- sh -c "$(for_ticks $! 30)"
	expect_pairs
}

test_in_a_namespace_of_its_own() {
	need_namespaces
	profile -- unshare -pf $PYTHON "$PAIRS" 0.2 thread
	expect_samples '^<module> \(pairs.py\);work;'
	expect_samples 'Thread.run;work;'
}

test_ordinary_user() {
	need_ordinary_user
	cp "$PAIRS" .
	as_nobody pcapture -q -o raw -- $PYTHON pairs.py 0.3
	name_raw
	expect_no_mix_up
}

test_late_frames_are_never_joined_and_the_report_says_so() {
	need_strace
	$PYTHON "$PAIRS" 60 ready &
	wait_for test -e ready
	strace -f -o /dev/null -e rt_sigtimedwait -e inject=rt_sigtimedwait:delay_exit=1000 \
		pcapture -q -o raw -p $! -- sh -c "$(for_ticks $! 20)"
	name_raw
	refute_grep 'work;.*(right|__init__|ask).*deflate|work;.*(left|__init__|ask).*PBKDF2' stacks
	refute_grep 'left;digest|right;squeeze' stacks
	presult report named >out
	expect_grep 'stacks are approximate' out
}

test_native_frames_between_python_frames() {
	cc -O2 -shared -fPIC -o relay.so "$PROGRAMS/callback.c"
	cat >app.py <<-EOF
		import ctypes, time
		def inner():
		    while time.process_time() < .2: pass
		def outer():
		    ctypes.CDLL("./relay.so").relay(ctypes.CFUNCTYPE(None)(inner))
		outer()
	EOF
	profile -- $PYTHON app.py
	expect_callers ';inner' '^<module> \(app.py\);outer;.*ffi_call;.*relay;.*inner' 80
}

test_code_that_takes_the_address_of_other_code() {
	cat >app.py <<-EOF
		import time, zlib
		while time.process_time() < .3:
		    for name, call in ("aaa", "zlib.compress(bytes(9999))"), ("bbb", "zlib.crc32(bytes(99999))"):
		        exec(f"def {name}():\n for _ in range(9): {call}\n{name}()\ndel {name}")
	EOF
	profile -- $PYTHON app.py
	expect_samples 'aaa;.*deflate'
	expect_samples 'bbb;.*crc32'
	refute_grep 'bbb;.*deflate|aaa;.*crc32' stacks
}

test_functions_of_one_name_have_rows_of_their_own() {
	cat >app.py <<-EOF
		def get():
		    for i in range(2000000): pass
		first = get
		def get():
		    for i in range(2000000): pass
		for _ in range(3): first(); get()
	EOF
	profile -- $PYTHON app.py
	expect_samples ';get$'
	expect_samples ';get \(app.py:[14]\)$'
}

test_stack_deeper_than_its_copy() {
	cat >app.py <<-EOF
		import time
		def down(n):
		    if n: return list(map(down, [n - 1]))
		    while time.process_time() < .2: pass
		down(200)
	EOF
	profile -- $PYTHON app.py
	expect_samples '^<module> \(app.py\)(;down){201}'
}

test_waits() {
	cat >app.py <<-EOF
		import select, time
		def nap(): time.sleep(.1)
		def poll(): select.select([], [], [], .002)
		for _ in range(3):
		    nap()
		    for _ in range(50): poll()
	EOF
	pcapture -q --switch -- $PYTHON app.py | pctxsw --off-cpu >raw
	name_raw
	expect_samples '^<module> \(app.py\);nap;.*nanosleep'
	expect_samples '^<module> \(app.py\);poll;.*select'
	refute_grep 'nap;.*select|poll;.*nanosleep' stacks
}

test_stream_holds_none_of_the_programs_data() {
	echo 'hunter2-hunter2' >secret
	profile -- $PYTHON -c $'import time\nkey = open("secret").read()\ndef f(k):\n  while time.process_time() < .2: k * 9\nf(key)'
	expect_samples ';f'
	refute_grep 'hunter2|rtanchors|ustack' named
}

test_trampolines_of_x_perf() {
	local tried=
	for python in $PYTHON ${PYTHONS-}; do
		"$python" -c 'import sys; sys.activate_stack_trampoline("perf")' 2>/dev/null &
		wait $! || continue
		rm -f "/tmp/perf-$!.map"
		profile -- "$python" -X perf "$PAIRS" 0.2
		rm "/tmp/perf-$(field comm pid named | head -1).map"
		expect_callers 'py::squares' '^_start;.*py::<module>.*py::work.*py::squares' 95
		expect_whole 'py::' 95
		tried=yes
	done
	[[ $tried ]] || skip 'PYTHONS names no Python 3.12 or later'
}

test_can_be_turned_off() {
	profile --no-runtimes -- $PYTHON "$PAIRS" 0.2
	expect_samples _PyEval_EvalFrameDefault
	refute_grep $'^jit\t|rtstack' raw
}

test_says_when_it_may_not_read() {
	need_strace
	strace -o /dev/null -e inject=process_vm_readv:error=EPERM -e process_vm_readv \
		pcapture -o raw -- $PYTHON "$PAIRS" 0.3 2>err
	expect_grep "Python's functions stay unseen: we may not read" err
}

run_tests
