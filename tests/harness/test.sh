# shellcheck shell=bash
# Shell tests. A .t file sources this, defines functions named test_*, and ends
# with run_tests. Each runs under `set -e -o pipefail` in an empty directory of
# its own, with its own HOME and cache, and with the tools on PATH.
#
#   ROOT     the source tree          BUILD    the build tree
#   HERE     the test's own folder    SHARED   data from outside the project
#   FIXTURE  a directory that all the file's tests share; a function `setup` may fill it
#   SANITIZED  not empty under ASan or TSan, where memory limits and ptrace do not work
#   WARM_CACHE  if a file sets it, each test's cache starts with the kernel and the C library
#   ONLY=word  runs only the tests with that word in their name

HERE=$(cd "$(dirname "$0")" && pwd)
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
SANITIZED=$(grep -ls '__[at]san_init' "$BUILD/bin/pdecode" || true)
export ROOT HERE BUILD SHARED SANITIZED PATH=$BUILD/bin:$PATH GIT_CONFIG_NOSYSTEM=1

# With LC_ALL, each short process would load twelve files of the locale.
unset LANG LANGUAGE "${!LC_@}"
export LC_CTYPE=C.UTF-8
unset DEBUGINFOD_URLS NO_COLOR MAKEFLAGS MFLAGS MAKELEVEL
unset XDG_CONFIG_HOME XDG_DATA_HOME GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

# Tests count samples as milliseconds, so they use the clock also where there are counters.
for pmu in /sys/bus/event_source/devices/{cpu,cpu_core,armv8*}; do
	[[ ! -e $pmu ]] || export PCAPTURE_EVENT=cpu-clock
done

fail() {
	echo "$*" >&2
	exit 1
}

skip() {
	echo "$*" >"$skip_reason"
	exit 77
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

need_root() { [[ $EUID == 0 ]] || skip 'needs root'; }
need_shared() { [[ -e $SHARED/$1 ]] || skip "no shared $1"; }
need_x86() { [[ $(uname -m) == x86_64 ]] || skip 'needs x86-64'; }

skip_if_sanitized() { [[ ! $SANITIZED ]] || skip "$1"; }

# These never ask the tools under test, or a fault in one would pass for a lack in the machine.
need_permission() {
	[[ -x $BUILD/tests/harness/may-tool ]] || fail 'run make test-programs first'
	"$BUILD/tests/harness/may-tool" "$1" || skip "$2"
}

need_perf_events() { need_permission sample 'the kernel refuses perf_event_open'; }
need_bpf() { need_permission load-bpf 'may not load BPF programs'; }

need_ordinary_user() {
	need_root
	need setpriv
	as_nobody may-tool sample || skip 'ordinary users may not profile'
}

need_paranoid_2() {
	need_ordinary_user
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip 'perf_event_paranoid is not 2'
}

need_namespaces() {
	need_root
	unshare -mpuf true || skip 'cannot make namespaces'
}

need_kernel_addresses() {
	need_root
	need_perf_events
	[[ $(grep -m 1 ' _stext$' /proc/kallsyms) == f* ]] || skip 'the kernel hides its addresses'
}

need_strace() {
	need strace
	skip_if_sanitized 'the leak check needs ptrace for itself'
	strace -o /dev/null true || skip 'may not trace'
}

# expect_status STATUS COMMAND...: leaves its output in the files `out` and `err`.
expect_status() {
	local want=$1 got=0
	shift
	"$@" >out 2>err || got=$?
	[[ $got == "$want" ]] || fail "$*: status $got, not $want"$'\n'"$(head -c 4000 err)"
}

# expect_eq GOT WANT
expect_eq() { [[ $1 == "$2" ]] || fail "got:  $1"$'\n'"want: $2"; }

# expect_between LOW GOT HIGH
expect_between() {
	awk -v low="$1" -v got="$2" -v high="$3" \
		'BEGIN { exit !(got ~ /^-?[0-9]/ && got + 0 >= low && got + 0 <= high) }' ||
		fail "'$2' is not between $1 and $3"
}

# expect_grep REGEX FILE, and its opposite. (`! grep` would not stop a test.)
expect_grep() { grep -Eq -- "$1" "$2" || fail "no '$1' in $2:"$'\n'"$(head -c 4000 "$2")"; }
refute_grep() {
	if [[ ! -e $2 ]] || grep -E -m 5 -- "$1" "$2" >&2; then
		fail "'$1' is in $2, or that is missing"
	fi
}

# wait_for COMMAND...: until it succeeds. It asks ever less often, for a minute or more.
wait_for() {
	local pause
	for pause in 0.0{1..9}{,} 0.{10..49}{,,,,}; do
		"$@" && return
		sleep "$pause"
	done
	fail "timed out waiting for: $*"
}

# Copies standard input with each run of two or more spaces as one tab, to write records legibly.
records() { sed -E 's/^\t+//; s/  +/\t/g'; }

# field TYPE KEY [FILE]: that field of each such record of a text stream.
field() {
	awk -F '\t' -v type="$1" -v key="$2=" '$1 == type {
		for (i = 2; i <= NF; i++)
			if (index($i, key) == 1)
				print substr($i, length(key) + 1)
	}' "${@:3}"
}

# counted EVENT KEY FILE: that field of the event's counts.
counted() { grep -F $'count\tevent='"$1"$'\t' "$3" | field count "$2"; }
count_of() { counted "$1" value "$2"; }

id_of() { readelf -n "$1" 2>/dev/null | awk '/Build ID:/ { print $3 }'; }

# address_of FILE SYMBOL
address_of() { nm "$1" | awk -v name="$2" '$3 == name { print $1 }'; }

free_port() {
	need perl
	perl -MIO::Socket::INET -e 'print IO::Socket::INET->new(LocalAddr => "127.0.0.1")->sockport'
}

# once COMMAND...: sets `made` to a folder in which these very words have run. All files and
# builds of one tests/run share it, so no test may change what is there.
once() {
	local lock status=0
	made=$(md5sum <<<"$*")
	made=$COMMON/${made%% *}
	[[ ! -e $made.done ]] || return 0
	mkdir -p "$made"
	exec {lock}<"$made"
	flock "$lock"
	[[ -e $made.done ]] || (cd "$made" && "$@" && : >"$made.done") || status=$?
	exec {lock}<&-
	return "$status"
}

# compile_once OUTPUT COMPILER ARGUMENT...: its inputs have absolute paths, and never change.
compile_once() {
	local made
	once "${@:2}" -o output || return
	cp --remove-destination "$made/output" "$1"
}

# The demo, with a fifth of its work.
build_primes() {
	sed 's/trial_limit = [0-9]*, sieve_limit = [0-9]*/trial_limit = 1000000, sieve_limit = 9/' \
		"$ROOT/contrib/demo/primes.c" | cc -O2 -g -o "$1" -x c -
}

# Saving and inflating the system's files costs more than the whole of a short capture.
warm_cache() {
	local made
	[[ ! -e $XDG_CACHE_HOME ]] || return 0
	once fill_cache "$BUILD"
	cp -al "$made" "$XDG_CACHE_HOME"
}

fill_cache() {
	"$1/tests/harness/may-tool" sample || return 0
	export XDG_CACHE_HOME=$PWD
	"$1/bin/pcapture" -q -e cpu-clock -F 10000 -- dd if=/dev/zero of=/dev/null count=50000 status=none |
		"$1/bin/pbuildid" -q >/dev/null
}

# Prints a folder with a copy of the tools, since other users may not reach the build tree.
public_tools() {
	local made
	once cp "$BUILD"/bin/* "$BUILD/tests/harness/may-tool" . && echo "$made"
}

# as_nobody COMMAND...: with the tools and the fixture on PATH.
as_nobody() {
	mkdir -p "$HOME/nobody"
	chmod a+rwx "$PWD" "$HOME/nobody"
	setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$HOME/nobody" \
		XDG_CACHE_HOME="$HOME/nobody/.cache" PATH="$(public_tools):$FIXTURE:$PATH" "$@"
}

# An ordinary user is refused the kernel's call chains, and perf does not think of leaving them out.
PERF_RECORD=(perf record -q --no-bpf-event)
[[ $EUID == 0 ]] || PERF_RECORD+=(--user-callchains)

# on_terminal COMMAND: runs a line of shell on a pseudo-terminal.
on_terminal() { SHELL=$BASH script -qec "$1" /dev/null </dev/null; }

# Sanitizers write to files, since a status is lost in $(...), and in whatever may fail.
log_findings_in() {
	local name
	mkdir -m 777 "$1"
	for name in {A,UB,T}SAN_OPTIONS; do
		export "$name=${!name-}:log_path=$1/log"
	done
}

has_findings() { [[ $SANITIZED ]] && grep -Ers -B 30 -A 9 -h -m 1 '^SUMMARY: |runtime error: ' "$1"; }

run_in() {
	mkdir -p "$1/home" "$1/work" "$1/tmp"
	[[ ! $SANITIZED ]] || log_findings_in "$1/findings"
	cd "$1/work" || exit
	export HOME=$1/home XDG_CACHE_HOME=$1/home/.cache TMPDIR=$1/tmp
	trap 'echo "line $LINENO: status $?: $BASH_COMMAND" >&2' ERR
	trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
	set -eEu -o pipefail
	[[ ! ${WARM_CACHE-} ]] || warm_cache
	"$2"
}

# attempt FOLDER FUNCTION: leaves what it printed in $scratch/log.
attempt() {
	local status
	(run_in "$@") </dev/null >"$scratch/log" 2>&1
	status=$?
	! has_findings "$1/findings" >>"$scratch/log" || status=99
	return "$status"
}

run_tests() {
	local name status ready=0 count=0 failed=0
	umask 022
	scratch=$(mktemp -d /tmp/perfpipe-test-XXXXXX) && chmod 755 "$scratch" || exit
	trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
	FIXTURE=$scratch/setup/work skip_reason=$scratch/skip COMMON=${COMMON:-$scratch/common}
	mkdir -p "$FIXTURE" "$COMMON"
	export GOCACHE=$COMMON/go

	if declare -F setup >/dev/null; then
		attempt "$scratch/setup" setup
		ready=$?
	fi
	while read -r name; do
		count=$((count + 1)) status=$ready
		if [[ $ready == 0 ]]; then
			attempt "$scratch/$count" "$name"
			status=$?
		fi
		if [[ $status == 0 ]]; then
			echo "ok $count - ${name#test_}"
		elif [[ $status == 77 && -s $skip_reason ]]; then
			echo "ok $count - ${name#test_} # SKIP $(<"$skip_reason")"
		else
			echo "not ok $count - ${name#test_}"
			tail -n 40 "$scratch/log" | sed 's/^/#   /'
			failed=1
		fi
	done < <(grep -o '^test_[[:alnum:]_]*' "$0" | grep -F -- "${ONLY:-test_}")
	echo "1..$count"
	return "$failed"
}
