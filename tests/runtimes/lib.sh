# shellcheck shell=bash
# PYTHONS, JAVAS, NODES and GOS may list more programs to try than the system's own.
# shellcheck source=tests/harness/test.sh
. "$(dirname "${BASH_SOURCE[0]}")/../harness/test.sh"

export PROGRAMS=$HERE/programs PCAPTURE_EVENT=cpu-clock PYTHONDONTWRITEBYTECODE=1

# Leaves the stream `raw` named in `named`, and its samples' stacks in `stacks`.
name_raw() {
	pbuildid --lines --text -o named raw 2>remarks
	field sample frames named >stacks
}

# profile PCAPTURE-ARGUMENT...: what the workload prints is in `out` and `err`.
profile() {
	need_perf_events
	export XDG_CACHE_HOME=$FIXTURE/files # so that each program is copied once
	pcapture -q --text -o raw "$@" >out 2>err || fail "pcapture $*: $(cat err)"
	name_raw
}

# for_ticks PID COUNT: prints a command that ends once that has used so much more CPU time.
for_ticks() {
	local used="\$(cut -d' ' -f14 /proc/$1/stat)"
	echo "end=\$(($used + $2)); until [ $used -ge \$end ]; do sleep 0.1; done"
}

count() { grep -Ec -- "$1" "${2:-stacks}" || true; }

# expect_samples REGEX: a few stacks match.
expect_samples() {
	(($(count "$1") >= 3)) || fail "few stacks match $1:"$'\n'"$(sort stacks | uniq -c | sort -rn | head -c 3000)"
}

# expect_callers LEAF REGEX [PERCENT]: of the stacks that match LEAF, all or so many match REGEX.
expect_callers() {
	expect_samples "$1"
	grep -E -- "$1" stacks >chosen
	(($(count "$2" chosen) * 100 >= $(wc -l <chosen) * ${3:-100})) ||
		fail "not $2:"$'\n'"$(grep -Ev -- "$2" chosen | sort | uniq -c | sort -rn | head -c 3000)"
}

# expect_whole LEAF PERCENT: so many of the stacks that match are not cut short.
expect_whole() {
	grep -v $'\ttruncated=' named | field sample frames >whole
	expect_between "$(($(count "$1") * $2 / 100))" "$(count "$1" whole)" 1e9
}

# commonest FUNCTION FIELD: among the samples in that function.
commonest() {
	grep -F -- $'\t'"sym=$1"$'\t' named | field sample "$2" | sort | uniq -c | sort -rn |
		awk 'NR == 1 { print $2 }'
}

# place_of MARK FILE: as `src` has the line with that mark.
place_of() { echo "$2:$(grep -n -- "$1" "$2" | cut -d: -f1)"; }
