#!/usr/bin/env bash
# The README's commands work as they stand.
. tests/harness/test.sh

README=$ROOT/README.md

setup() {
	need cc git
	need_perf_events
	cat >app.c <<-'EOF'
		#include <unistd.h>
		int main(void)
		{
			for (volatile long i = 0; i < ROUNDS; i++) {
			}
			return usleep(1000);
		}
	EOF
	cc -O1 -g -DROUNDS=40000000 -o app app.c
	cc -O1 -g -DROUNDS=10000000 -o old app.c
	cp app new
}

enter_project() {
	cp "$FIXTURE"/{app,old,new} .
	git init -q -b main
	git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m first
}

# Runs each line of standard input. Only a comparison may answer no.
run_lines() {
	local line status count=0
	while read -r line; do
		status=0 count=$((count + 1))
		bash -o pipefail -c "$line" </dev/null >out 2>err || status=$?
		[[ $status == 0 || ($status == 1 && $line == *regression*) ]] ||
			fail "$line: status $status"$'\n'"$(<err)"
		[[ -s out || $line == *' -o '* || $line == *' store '* ]] || fail "$line: no output"
	done
	((count)) || fail 'no commands found'
}

test_the_demo_shows_the_same_functions() {
	mkdir -p build/demo
	cc -O2 -g -o build/demo/primes "$ROOT/contrib/demo/primes.c"
	sed -n 's/^\$ \(.*primes.*\)/\1/p' "$README" | run_lines
	for function in is_prime cross_out; do
		expect_grep "% .* $function +primes$" "$README"
		expect_grep "% .* $function +primes$" out
	done
	expect_eq "$(grep -m 1 Self out | tr -s ' ')" "$(grep -m 1 ' Self ' "$README" | tr -s ' ')"
}

test_examples() {
	enter_project
	# shellcheck disable=SC2016
	sed -n '/^```sh$/,/^```$/p' "$README" | grep ^p | run_lines
}

test_what_replaces_other_tools() {
	need perf
	enter_project
	"${PERF_RECORD[@]}" -g -o perf.data ./app
	mkdir before after
	tee before/testresults.json <"$ROOT/tests/results/data/oeqa.json" >after/testresults.json
	# shellcheck disable=SC2016
	sed -n 's/^| `.*` | `\(.*\)` |$/\1/p' "$README" | sed 's/\\|/|/g' | run_lines
}

test_links_lead_somewhere() {
	local page link
	for page in "$README" "$ROOT/CONTRIBUTING.md" "$ROOT/contrib/bench/README.md"; do
		for link in $(grep -oP '\]\(\K[^)#]+' "$page" || true); do
			[[ -e ${page%/*}/$link ]] || fail "$page: no $link"
		done
	done
	for page in "$ROOT"/man/*; do
		expect_grep "\(man/${page##*/}\)" "$README"
	done
}

run_tests
