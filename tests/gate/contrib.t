#!/usr/bin/env bash
# The recipes in contrib/, in a small project of their own.
. tests/harness/test.sh

# Only a slowdown several times over counts, so that a busy machine cannot decide.
GATE=(--threshold=60 --gate=user-time)
WARM_CACHE=1

setup() {
	need cc git make
	need_perf_events
}

# commit EXTRA: a version that takes that many percent longer.
commit() {
	echo "-DEXTRA=$1" >flags
	git add flags Makefile app.c
	git -c user.name=t -c user.email=t@example.org commit -qm "$1"
}

project() {
	git init -q -b main "it's here"
	cd "it's here"
	cp "$HERE/workload.c" app.c
	cat >Makefile <<-EOF
		BENCHMARKS = small large
		small.cmd = ./app 10
		large.cmd = ./app 6000
		BENCH_DEPS = app
		BENCH_CAPTURE_FLAGS = -q -r 12
		BENCH_GATE_FLAGS = --threshold=60 --gate=large/user-time
		include $ROOT/contrib/bench.mk
		app: app.c flags ; cc -O2 -g @flags -o app app.c
	EOF
	commit 0
}

test_make_reports_and_draws() {
	project
	make -s
	[[ -x app && ! -e bench.out ]] || fail 'the default goal has changed'
	make -s -j2 bench bench-flame >out
	expect_grep '^large +wall-time .* 12 ' out
	expect_grep '^small +wall-time .* 12 ' out
	expect_grep 'data-name="checksum"' bench.out/flame.svg
}

test_make_gates_against_the_store() {
	project
	expect_status 2 make -s bench-gate
	make -s bench-store
	expect_status 0 make -s bench-gate
	git checkout -qb topic
	rm app
	commit 400
	expect_status 2 make -s bench-gate
	expect_grep '^regression +large +user-time' out
}

test_make_gates_in_pairs() {
	project
	make -s
	mv app old
	commit 400
	expect_status 2 make -s bench-gate large.base='./old 6000'
	expect_grep 'small.base is not set' err
	expect_status 2 make -s bench-gate BENCHMARKS=large large.base="./old '6000'"
	expect_grep '12 pairs' out
	expect_grep '^regression +checksum' out
}

test_make_fails_with_its_workload_and_keeps_the_last_results() {
	project
	make -s bench-run BENCHMARKS=small
	cp bench.out/results.pp before
	expect_status 2 make -s bench small.cmd=false
	cmp before bench.out/results.pp
	expect_status 2 make -s bench BENCHMARKS=unknown
	expect_grep 'unknown.cmd is not set' err
}

test_make_gives_shell_syntax_to_both_sides() {
	project
	# shellcheck disable=SC2016
	make -s bench-run BENCHMARKS=small BENCH_CAPTURE_FLAGS='-q --count -r 2' \
		small.cmd='echo "$$HOME" | cat >>new' small.base='echo "$$HOME" >>old'
	expect_eq "$(cat old new | uniq -c | xargs)" "4 $HOME"
	expect_eq "$(grep -c ^end bench.out/results.pp)" 4
}

ci_gate() { "$ROOT/contrib/ci-gate" -b main -r 12 "${GATE[@]/#/-g}" "$@"; }

test_ci_gate_compares_with_the_merge_base() {
	project
	git branch topic
	commit 900
	git checkout -q topic
	commit 400
	GITHUB_STEP_SUMMARY=$PWD/summary expect_status 1 ci_gate -- ./app 6000
	expect_grep 'more per run in main > process > checksum' out
	expect_grep '^### Failed' summary
	cmp summary perf-gate/report.md
	expect_grep 'data-name="checksum"' perf-gate/flame.svg
	expect_grep '<html' perf-gate/report.html
	[[ ! -e app ]] || fail 'it built in the work tree'
	expect_eq "$(ls "$TMPDIR")" ''
}

test_ci_gate_passes_and_keeps_words_whole() {
	project
	git checkout -qb topic
	commit 1
	mkdir sub && touch sub/file && git add sub && commit 2 && git branch -f main && commit 3
	cd sub
	# shellcheck disable=SC2016
	expect_status 0 ci_gate -m 'make -C ..' -o -x -- sh -c 'test "$1" = "it'\''s \$a  *" && ../app 6000' sh "it's \$a  *"
	expect_grep '^(Passed|Undecided)' out
	[[ -s ./-x/runs.pp ]] || fail 'no stream'
}

test_ci_gate_moves_absolute_paths_into_each_checkout() {
	project
	cat >tool <<-'EOF'
		#!/bin/sh
		echo "$(cat "${0%/*}/flags") $(cat "$1")" >>"$TMPDIR/seen"
	EOF
	chmod +x tool && git add tool && commit 1 && git checkout -qb topic && commit 2
	echo untracked >data
	ci_gate -m true -r 1 -- "$PWD/tool" "$PWD/data" >out || true
	PATH=$PWD:$PATH ci_gate -m true -r 1 -- tool "$PWD/data" >out || true
	expect_eq "$(sort "$TMPDIR/seen" | uniq -c | xargs)" '4 -DEXTRA=1 untracked 4 -DEXTRA=2 untracked'
	cp tool stray
	expect_status 2 ci_gate -m true -- "$PWD/stray"
	expect_grep 'stray would run for both sides' err
}

# Under Valgrind, so that the load of the machine has no say.
test_ci_bisect_names_the_commit_and_the_function() {
	need valgrind
	project
	commit 1 && commit 'does not build' && commit 2 && commit 30 && commit 31
	expect_status 0 "$ROOT/contrib/ci-bisect" -m 'cc -O2 -static @flags -o app app.c' -c --simulate \
		main~5 main -- ./app 200
	expect_eq "$(tail -n 2 out)" "The commit: $(git rev-parse main^) 30"$'\nThe function: checksum'
	expect_grep 'cannot build' err
	[[ -s perf-bisect/report.html && ! -e .git/BISECT_LOG ]] || fail 'no page, or it bisected here'
}

# A stand-in for ci-gate finds the whole slowdown, and is then undecided about each commit.
test_ci_bisect_takes_no_doubt_for_a_pass() {
	project
	commit 1 && commit 2
	mkdir "$TMPDIR/recipes" && cp "$ROOT/contrib/ci-bisect" "$TMPDIR/recipes"
	records >"$TMPDIR/runs.pp" <<-'EOF'
		run  name=a  role=base
		metric  name=size  value=100
		end  status=0
		run  name=a  role=target
		metric  name=size  value=150
		end  status=0
	EOF
	cat >"$TMPDIR/recipes/ci-gate" <<-'EOF'
		#!/bin/sh
		[ -e "$TMPDIR/asked" ] && echo Undecided && exit 0
		touch "$TMPDIR/asked"
		while [ "$1" != -o ]; do shift; done
		mkdir "$2" && cp "$TMPDIR/runs.pp" "$2" && exit 1
	EOF
	chmod +x "$TMPDIR/recipes/ci-gate"
	expect_status 2 "$TMPDIR/recipes/ci-bisect" main~2 main -- ./app
	expect_grep 'cannot all be measured' err
}

test_ci_jobs_run_as_they_stand() {
	need valgrind
	project
	git clone -q . ../job && cd ../job && commit 10
	sed -n "s|^[ -]*/usr/share/perfpipe/\(.*\)|\"\$ROOT\"/contrib/\1 20|p" "$ROOT"/contrib/ci-git{hub,lab}.yml >lines
	expect_eq "$(wc -l <lines)" 2
	while read -r line; do
		GITHUB_BASE_REF=main CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse HEAD^) \
			expect_status 1 bash -c "$line" </dev/null
	done <lines
}

test_ci_gate_tells_trouble_from_a_regression() {
	project
	expect_status 2 ci_gate -b nowhere -- ./app
	expect_grep 'no merge base with nowhere' err
	expect_status 2 ci_gate -m false -- ./app
	expect_grep 'cannot build' err
	expect_status 2 ci_gate -- ./absent
	expect_grep 'the benchmark failed' err
	expect_status 2 ci_gate
}

run_tests
