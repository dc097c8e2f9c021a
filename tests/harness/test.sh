# shellcheck shell=bash
# Shell tests. A .t file sources this, defines functions named test_*, and ends
# with run_tests. Each runs under `set -e -o pipefail` in an empty directory of
# its own, with its own HOME and cache, and with the tools on PATH.
#
#   ROOT     the source tree          BUILD    the build tree
#   HERE     the test's own folder    SHARED   data from outside the project
#   FIXTURE  a directory that all the file's tests share; a function `setup` may fill it
#   SANITIZED  not empty under ASan or TSan, where memory limits and ptrace do not work
#   ONLY=word  runs only the tests with that word in their name

HERE=$(cd "$(dirname "$0")" && pwd)
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
SANITIZED=$(grep -ls '__[at]san_init' "$BUILD/bin/pdecode" || true)
export ROOT HERE BUILD SHARED SANITIZED PATH=$BUILD/bin:$PATH LC_ALL=C.UTF-8
export GIT_CONFIG_NOSYSTEM=1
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

need_perf_events() {
	"$BUILD/tests/harness/can-sample-tool" || skip 'the kernel refuses perf_event_open'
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

# wait_for COMMAND...: until it succeeds, for at most 30 seconds.
wait_for() {
	local i
	for ((i = 0; i < 1500; i++)); do
		"$@" && return
		sleep 0.02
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

# address_of FILE SYMBOL
address_of() { nm "$1" | awk -v name="$2" '$3 == name { print $1 }'; }

# as_nobody COMMAND...: with a copy of the tools, since nobody may not reach the build tree.
as_nobody() {
	[[ -d $FIXTURE/bin ]] || cp -r "$BUILD/bin" "$FIXTURE/bin"
	mkdir -p "$HOME/nobody"
	chmod a+rwx "$PWD" "$HOME/nobody"
	setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$HOME/nobody" \
		XDG_CACHE_HOME="$HOME/nobody/.cache" PATH="$FIXTURE/bin:$PATH" "$@"
}

# An ordinary user is refused the kernel's call chains, and perf does not think of leaving them out.
PERF_RECORD=(perf record -q --no-bpf-event)
[[ $EUID == 0 ]] || PERF_RECORD+=(--user-callchains)

# on_terminal COMMAND: runs a line of shell on a pseudo-terminal.
on_terminal() { SHELL=$BASH script -qec "$1" /dev/null </dev/null; }

run_in() {
	mkdir -p "$1/home" "$1/work" "$1/tmp"
	cd "$1/work" || exit
	export HOME=$1/home XDG_CACHE_HOME=$1/home/.cache TMPDIR=$1/tmp
	trap 'echo "line $LINENO: status $?: $BASH_COMMAND" >&2' ERR
	trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
	set -eEu -o pipefail
	"$2"
}

run_tests() {
	local name status ready=0 count=0 failed=0
	umask 022
	scratch=$(mktemp -d /tmp/perfpipe-test-XXXXXX) && chmod 755 "$scratch" || exit
	trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
	FIXTURE=$scratch/setup/work skip_reason=$scratch/skip
	mkdir -p "$FIXTURE"

	if declare -F setup >/dev/null; then
		(run_in "$scratch/setup" setup) </dev/null >"$scratch/log" 2>&1
		ready=$?
	fi
	while read -r name; do
		count=$((count + 1)) status=$ready
		if [[ $ready == 0 ]]; then
			(run_in "$scratch/$count" "$name") </dev/null >"$scratch/log" 2>&1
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
