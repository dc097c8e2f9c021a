# shellcheck shell=bash
# What the BPF tests share. Other programs on the machine come and go in a capture too, so the
# tests pick out their own by ID.
# shellcheck source=tests/harness/test.sh
. "$(dirname "${BASH_SOURCE[0]}")/../harness/test.sh"

LOAD=$BUILD/tests/bpf/load-tool
PATH=$PATH:/usr/sbin
WARM_CACHE=1

# compile PROGRAM OBJECT [FLAG]...
compile() { clang -target bpf -O2 -g -c "$1" -o "$2" "${@:3}"; }

setup() {
	local name
	need_root
	need_x86
	need_perf_events
	need_bpf
	need clang
	compile "$HERE/programs/two.bpf.c" two.o
	compile "$HERE/programs/fentry.bpf.c" fentry.o
	for name in first second; do
		compile "$HERE/programs/single.bpf.c" $name.o -DNAME=$name
	done
	[[ $(cat /proc/sys/net/core/bpf_jit_enable 2>/dev/null) != 0 ]] || skip 'no BPF JIT'
}

# keep_loaded OBJECT [STEP]...: until the test ends. The file `id` has its ID.
keep_loaded() {
	"$LOAD" load "$@" wait never >id &
	wait_for test -s id
}

# start_capture [WRAPPER]...: of a shell that waits for stop_capture, into `stream`.
start_capture() {
	mkfifo stop
	"$@" pcapture --text -o stream -- sh -c 'touch started; read -r _ <stop' 2>remarks &
	capture=$!
	wait_for test -e started
}

stop_capture() {
	echo >stop
	wait "$capture"
}

# capture_load OBJECT [STEP]...: into `stream`. The steps wait until the object has been read, since
# a machine may stand still for longer than they take. The file `id` has its ID.
capture_load() {
	pcapture --text -o stream -- "$LOAD" load "$1" wait seen "${@:2}" >id &
	wait_for test -s id
	wait_for loaded "$(<id)" >/dev/null
	touch seen
	wait $!
}

# loaded ID [FILE]: the record that says that the program was loaded.
loaded() { grep -P "^bpfprog\t.*op=load\tid=$1\t" "${2:-stream}"; }

# about ID KEY [FILE]
about() { loaded "$1" "${3:-stream}" | field bpfprog "$2"; }

# hottest_function FILE, as presult ranks them.
hottest_function() {
	pbuildid "$1" | presult report -f folded |
		awk '{ n = split($1, frame, ";"); self[frame[n]] += $NF }
			END { for (f in self) print self[f], f }' | sort -rn | awk 'NR == 1 { print $2 }'
}

# The first row under "Hottest lines", in the file `out`.
hottest_line() { sed -n '/^Hottest lines/{n;p;q}' out; }
