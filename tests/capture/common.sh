# shellcheck shell=bash
# What the capture tests share.
# shellcheck source=tests/harness/test.sh
. "$(dirname "$0")/../harness/test.sh"

# build_workload OUTPUT [FLAG]...
build_workload() {
	compile_once "$1" cc -O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -D_GNU_SOURCE \
		-pthread "$ROOT/tests/capture/workload.c" "${@:2}"
}

setup() {
	need cc
	need_perf_events
	build_workload workload
}

workload() { "$FIXTURE/workload" "$@"; }
samples() { grep -c ^sample "$@" || true; }

# share FUNCTION FILE: the percentage of a raw stream's samples that are in that function itself.
share() {
	pbuildid "$2" | field sample sym |
		awk -v name="$1" '{ hits += $0 == name } END { print NR ? 100 * hits / NR : 0 }'
}

has_samples() { [[ -e $2 ]] && (($(samples "$2") >= $1)); }
has_ended() { ! kill -0 "$1" 2>/dev/null; }

expect_time_order() {
	grep -oP '\ttime=\K\d+' "$1" | sort -nc || fail "$1 is not in time order"
}
