# shellcheck shell=bash
# Made-up benchmarks, and the verdicts on them.
. tests/report/lib.sh

# timings COUNT VALUE [METRIC-FIELDS [RUN-FIELDS]]: runs that spread by a percent around VALUE.
timings() {
	awk -v n="$1" -v value="$2" -v fields="${3:-name=time  unit=ms}" -v run="${4:-name=app}" 'BEGIN {
		for (i = 1; i <= n; i++)
			printf "run  rep=%d  %s\nmetric  %s  value=%.9g\nend\n", i, run, fields,
				value * (1 + (i * 7 % n / n - 0.5) / 100)
	}' | records
}

# size VALUE [FIELD]...
size() { echo "metric  name=size  value=$1  ${*:2}" | records; }

# pairs COUNT BASE TARGET [METRIC-FIELDS [RUN-FIELDS]]
pairs() {
	timings "$1" "$2" "${4-}" "role=base  ${5:-name=app}"
	timings "$1" "$3" "${4-}" "role=target  ${5:-name=app}"
}

# batches VALUE...: a batch of five runs around each.
batches() { for value; do timings 5 "$value"; done; }

# judged STATUS ARGUMENT...: the verdicts and changes.
judged() {
	expect_status "$1" presult regression -f tsv "${@:2}"
	columns verdict change <out
}
