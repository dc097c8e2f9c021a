# shellcheck shell=bash
# What the capture tests share.
# shellcheck source=tests/harness/test.sh
. "$(dirname "$0")/../harness/test.sh"

# build_workload OUTPUT [FLAG]...
build_workload() {
	cc -O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -D_GNU_SOURCE -pthread \
		-o "$1" "$ROOT/tests/capture/workload.c" "${@:2}"
}

setup() {
	need cc
	need_perf_events
	build_workload workload
	mkdir bin && cp "$BUILD"/bin/{pcapture,pbuildid,presult} workload bin
}

workload() { "$FIXTURE/workload" "$@"; }
samples() { grep -c ^sample "$@" || true; }

# count_of EVENT FILE
count_of() { grep -P "^count\tevent=$1\t" "$2" | field count value; }

# share FUNCTION FILE: the percentage of a raw stream's samples that are in that function itself.
share() {
	pbuildid "$2" | field sample sym |
		awk -v name="$1" '{ hits += $0 == name } END { print NR ? 100 * hits / NR : 0 }'
}

has_samples() { [[ -e $2 ]] && (($(samples "$2") >= $1)); }
has_ended() { ! kill -0 "$1" 2>/dev/null; }

need_ordinary_user() {
	need_root
	need setpriv
	as_nobody pcapture -o /dev/null true 2>/dev/null || skip 'ordinary users may not profile'
}

need_paranoid_2() {
	need_ordinary_user
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip 'perf_event_paranoid is not 2'
}

need_namespaces() {
	need_root
	unshare -mpf true || skip 'cannot make namespaces'
}

expect_time_order() {
	grep -oP '\ttime=\K\d+' "$1" | sort -nc || fail "$1 is not in time order"
}
