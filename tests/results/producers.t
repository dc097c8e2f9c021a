#!/usr/bin/env bash
# What the real programs write.
. tests/results/lib.sh

test_hyperfine() {
	need hyperfine jq
	hyperfine -N --runs 3 -L n 1,2 --export-json out.json --export-csv out.csv 'echo {n}' >/dev/null 2>&1
	expect_eq "$(presult cat out.json | field metric value | jq -sc .)" \
		"$(jq -c '[.results[].times[]]' out.json)"
	expect_eq "$(presult cat out.json | field run config.n | xargs)" '1 1 1 2 2 2'
	expect_eq "$(presult cat out.csv | field metric value | jq -sc .)" "$(jq -c '[.results[].median]' out.json)"
}

test_go() {
	need go
	echo 'module example.org/m' >go.mod
	cat >m_test.go <<-'EOF'
		package m
		import ("fmt"; "os"; "testing")
		func TestA(t *testing.T) { t.Run("skips", (*testing.T).SkipNow); t.Run("fails", (*testing.T).Fail) }
		func TestExits(t *testing.T) { os.Exit(3) }
		func BenchmarkGood(b *testing.B) { b.ReportMetric(3, "hits/op"); b.Log("BenchmarkNo 1") }
		func BenchmarkGroup(b *testing.B) {
			b.Run("noisy", func(b *testing.B) { fmt.Println("Benchmarking 1") })
			b.Run("skipped", func(b *testing.B) { b.Skip("no") })
		}
		func BenchmarkFails(b *testing.B) { if b.N > 1 { b.Fatal("bad") } }
		func BenchmarkPanics(b *testing.B) { panic("bad") }
	EOF
	for flag in -v=false -v -json; do
		GOPROXY=off GOFLAGS=-vet=off go test $flag -run none -bench . -benchtime 2x -count 2 -cpu 1 \
			>out 2>&1 || true
		presult cat out >stream
		expect_eq "$(paste <(field run name stream) <(field end status stream) | uniq | xargs)" \
			'BenchmarkGood 0 BenchmarkGroup/noisy 0 BenchmarkFails 1'
		expect_eq "$(grep -c 'name=hits/op.value=3.unit' stream)" 2
		expect_eq "$(grep -c 'name=ns/op' stream)" 4
	done
	GOPROXY=off GOFLAGS=-vet=off go test -run none -bench Good -benchtime 1x -memprofilerate 1 -memprofile heap >out
	expect_eq "$(presult cat heap | grep alloc_objects | field count value)" \
		"$(go tool pprof -top -sample_index=alloc_objects heap | sed -n 's/.* of \([0-9]*\) total.*/\1/p')"
	GOPROXY=off GOFLAGS=-vet=off go test -json >out || true
	expect_eq "$(tests out | xargs)" \
		'example.org/m.TestA FAILED example.org/m.TestA/skips SKIPPED example.org/m.TestA/fails FAILED example.org/m.TestExits ERROR'
}

test_google_benchmark() {
	need c++ jq
	[[ -e /usr/include/benchmark/benchmark.h ]] || skip 'Google Benchmark is not installed'
	cat >bench.cc <<-'EOF'
		#include <benchmark/benchmark.h>
		static void good(benchmark::State &s) { for (auto _ : s); s.counters["zero"] = 0; }
		static void bad(benchmark::State &s) { s.SkipWithError("no disk"); }
		BENCHMARK(good)->Iterations(9)->Unit(benchmark::kMicrosecond);
		BENCHMARK(bad);
		BENCHMARK_MAIN();
	EOF
	c++ -o bench bench.cc -lbenchmark -pthread
	run() { ./bench --benchmark_format=json --benchmark_repetitions=3 "$@" 2>/dev/null; }

	run --benchmark_filter=good >out.json
	expect_eq "$(presult cat out.json | grep real_time | field metric value | jq -sc .)" \
		"$(sed 's/-\?NaN/0/' out.json |
			jq -c '[.benchmarks[] | select(.run_type == "iteration").real_time + 0]')"
	run --benchmark_filter=good --benchmark_report_aggregates_only | presult cat >out 2>err
	expect_eq "$(field run rep out)" 1
	expect_grep 'has only aggregates' err
	run >failed.json
	expect_refusal "the run 'bad' failed: no disk" presult regression out.json failed.json
}

test_prove() {
	need prove
	mkdir t
	echo 'use Test::More; ok 1, "a #1"; subtest s => sub { ok 0, "in"; done_testing }; done_testing' >t/a.t
	echo 'use Test::More skip_all => "no database"' >t/bb.t
	echo 'use Test::More tests => 1; ok 1' >t/c.t
	echo 'use Test::More tests => 1; ok 1; exit 3' >t/d.t
	for timer in '' --timer; do
		prove -v $timer >out 2>&1 || true
		expect_lines tests out <<-'EOF'
			t/a.t/a #1  PASSED
			t/a.t/s/in  FAILED
			t/a.t/s  FAILED
			t/a.t  FAILED
			t/bb.t  SKIPPED
			t/c.t/1  PASSED
			t/c.t  PASSED
			t/d.t/1  PASSED
			t/d.t  FAILED
		EOF
	done
}

test_pytest() {
	need pytest-3
	cat >t.py <<-'EOF'
		import pytest
		def test_pass(): pass
		def test_fail(): assert "\x1b[31m" == "]]>"
		def test_skip(): pytest.skip()
		def test_known(): pytest.xfail()
		def test_error(no_such_fixture): pass
	EOF
	pytest-3 t.py --junitxml=out.xml >/dev/null || true
	expect_lines tests out.xml <<-'EOF'
		t.test_pass  PASSED
		t.test_fail  FAILED
		t.test_skip  SKIPPED
		t.test_known  XFAIL
		t.test_error  ERROR
	EOF
}

test_pytest_benchmark() {
	need pytest-3 jq
	echo 'def test_sum(benchmark): benchmark.pedantic(sum, ([1],), rounds=5)' >t.py
	pytest-3 --help | grep -e --benchmark-json >/dev/null || skip 'pytest-benchmark is not installed'
	pytest-3 t.py --benchmark-json=out.json >/dev/null
	expect_eq "$(presult cat out.json | field run name | uniq)" t.py::test_sum
	expect_eq "$(values out.json | jq -sc 'map(. + 0)')" "$(jq -c '[.benchmarks[0].stats.data[] + 0]' out.json)"
}

test_perf_stat() {
	need perf
	need_perf_events
	for format in '-x,' '-x; -r 2' -j; do
		# shellcheck disable=SC2086
		perf stat $format -e task-clock,page-faults -o out true
		expect_eq "$(presult cat out | field count event | sed 's/:u$//' | xargs)" 'task-clock page-faults'
		expect_eq "$(presult cat out | field count value | tail -n 1)" "$(grep faults out | grep -o '[0-9]\+' | head -n 1)"
	done
}

run_tests
