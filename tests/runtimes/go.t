#!/usr/bin/env bash
# Go: names, lines and stacks from the program's own table.
# shellcheck source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

WORK=$PROGRAMS/work.go

setup() {
	need_x86
	need go
}

expect_work() {
	local main='^runtime.goexit[.a-z0-9]*;runtime.main;main.main'
	expect_callers 'main.step$' "$main;main.churn;main.step$"
	expect_eq "$(commonest main.step src)" "$(place_of 'the hot line' "$WORK")"
	expect_callers 'vdso|time.now' "$main;main.readClock;time.Now;time.(runtimeN|n)ow" 90
	expect_callers 'runtime.callers.func1' \
		"$main;main.lookAtStack;runtime.Callers;runtime.callers;runtime.systemstack" 90
	refute_grep '^runtime.systemstack.*duff' stacks
	refute_grep 'main.(churn|readClock|lookAtStack|main);runtime.(asm)?cgocall' stacks
	expect_callers 'asmcgocall' "$main;main.callC;.*;runtime.cgocall;runtime.asmcgocall" 70
}

test_stripped_or_not_in_each_version() {
	for go in go ${GOS-}; do
		echo "$go"
		"$go" build -o whole "$WORK"
		strip -o stripped whole
		for program in whole stripped; do
			profile -- ./$program
			expect_work
		done
	done
}

test_table_agrees_with_dwarf_at_every_call() {
	echo 'package main
		import "sort"
		func main() { sort.Ints(make([]int, 9)) }' >m.go
	for go in go ${GOS-}; do
		"$go" build -o whole m.go
		objcopy --strip-debug whole stripped
		readelf -lW whole | awk '/LOAD.* E / { print $2, $3, $5 }' >segment
		read -r offset start size <segment
		objdump -d --no-show-raw-insn whole |
			awk -F ':\t' '/^[0-9a-f]+ </ { ours = /<(sort|slices|runtime\.(malloc|gc|map))/ }
				ours && $2 ~ /^call/ { sub(/ */, "", $1); print "sample\tpid=1\tip=0x" $1 }' >samples
		for program in whole stripped; do
			printf 'map\tpid=1\tstart=%s\tend=%#x\toffset=%s\tprot=r-x\tpath=%s\n' \
				"$start" $((start + size)) "$offset" "$PWD/$program" | cat - samples |
				pbuildid -q --lines >named
			paste <(field sample frames named) <(field sample src named) |
				sed 's|\./<|<|' >$program.txt
		done
		expect_grep ';' stripped.txt
		diff whole.txt stripped.txt | head -20
	done
}

run_tests
