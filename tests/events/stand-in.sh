# shellcheck shell=bash
# Captures on the stand-in for a PMU, under the sysfs of a machine that is not at hand.
# shellcheck source=tests/harness/test.sh
. "$(dirname "$0")/../harness/test.sh"

unset PCAPTURE_EVENT
WARM_CACHE=1

# add_pmu MACHINE NAME TYPE [CPU]
add_pmu() {
	mkdir -p "$1/$2/format"
	echo "$3" >"$1/$2/type"
	echo config:0-7 >"$1/$2/format/event"
	echo config:8-15 >"$1/$2/format/umask"
	echo config:24-31 >"$1/$2/format/cmask"
	(($# < 4)) || echo "$4" >"$1/$2/cpus"
}

setup() {
	need cc unshare taskset
	need_namespaces
	need_perf_events
	compile_once stand-in.so cc -D_GNU_SOURCE -shared -fPIC "$HERE/programs/stand-in.c"
	compile_once migrate cc -D_GNU_SOURCE -g "$HERE/programs/migrate.c"
	add_pmu plain cpu 4
	add_pmu hybrid cpu_core 4 0
	add_pmu hybrid cpu_atom 10 1
	add_pmu offline cpu_core 4 0
	add_pmu offline cpu_atom 10 ''
	add_pmu big-little armv8_cortex_a72 8 0
	add_pmu big-little armv8_cortex_a53 9 1
	add_pmu traced intel_pt 99
	echo config:10 >traced/intel_pt/format/tsc
}

need_two_cpus() { taskset -c 0 taskset -c 1 true || skip 'needs CPUs 0 and 1'; }

# on MACHINE [SETTING=VALUE]... COMMAND...
on() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m sh -c 'mount --bind "$0" /sys/bus/event_source/devices && exec "$@"' "$FIXTURE/$1" \
		taskset -c 0 env LD_PRELOAD="$FIXTURE/stand-in.so" OPENED="$PWD/opened" \
		ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0" "${@:2}"
}
