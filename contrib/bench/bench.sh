# shellcheck shell=bash
# What a .bench file sources. It then runs in an empty directory, with its own
# cache and the tools on PATH, and prints nothing but rows of the table.
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=$(cd "$HERE/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
SHARED=${SHARED:-$ROOT/../shared}
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"
export HERE ROOT BUILD SHARED PATH=$BUILD/bin:$PATH LC_ALL=C.UTF-8
export HOME=$scratch XDG_CACHE_HOME=$scratch/cache DEBUGINFOD_URLS=

# row MEASURE OURS PEER RESULT TARGET
row() { printf '| %s | %s | %s | %s | %s |\n' "${1//|/\\|}" "${2-}" "${3-}" "${4-}" "${5-}"; }

# have MEASURE PROGRAM-OR-PATH...: false, after a row that says so, if one is missing.
have() {
	local thing
	for thing in "${@:2}"; do
		command -v "$thing" >/dev/null || [[ -e $thing ]] && continue
		row "$1" '' '' "skipped: no ${thing##*/}"
		return 1
	done
}

# seconds COMMAND [HYPERFINE-OPTION]...: the median time of a line of shell.
seconds() {
	local runs=(--min-runs 5 --max-runs 200 --warmup 1)
	[[ " ${*:2} " != *' --runs '* ]] || runs=()
	hyperfine --style none "${runs[@]}" --export-csv times.csv --command-name it "${@:2}" "$1" \
		>hyperfine.log 2>&1 || { cat hyperfine.log >&2 && return 1; }
	awk -F, 'NR == 2 { print $4 }' times.csv
}

# peak_mib COMMAND...: its peak resident memory.
peak_mib() {
	command time -f %M -o peak.txt "$@" >/dev/null 2>&1 || true
	awk 'END { printf "%.1f\n", $1 / 1024 }' peak.txt
}

show_time() {
	awk -v s="$1" 'BEGIN { if (s < 1) printf "%.3g ms", s * 1000; else printf "%.3g s", s }'
}

# version_of COMMAND: as in "perf 6.1".
version_of() {
	local program=${1%% *}
	echo "${program##*/} $("$program" --version | sed -nE '0,/version/s/.*version ([0-9]+\.[0-9]+).*/\1/p')"
}

# verdict CONDITION: marks a target that an awk expression says was missed.
verdict() { awk "BEGIN { if (!($1)) printf \" **missed**\" }"; }

# faster MEASURE OUR-SECONDS PEER-SECONDS [TIMES-WANTED]
faster() {
	local ratio
	ratio=$(awk -v ours="$2" -v peer="$3" 'BEGIN { printf "%.1f", peer / ours }')
	row "$1" "$(show_time "$2")" "$(show_time "$3")" \
		"${ratio}x faster$(verdict "$ratio >= ${4:-0}")" "${4:+${4}x}"
}
