#!/usr/bin/env bash
# BPF programs in reports and listings, on the running kernel.
# shellcheck source=tests/bpf/lib.sh
. "$(dirname "$0")/lib.sh"

HOT_LINE=$(grep -n 'the hot line' "$HERE/programs/two.bpf.c" | cut -d: -f1)

# From a copy, so that source and object can be deleted.
compile_own_copy() {
	cp "$HERE/programs/two.bpf.c" .
	compile two.bpf.c two.o
}

# expect_hot_on_top FILE
expect_hot_on_top() {
	local form
	rm two.bpf.c two.o
	expect_eq "$(hottest_function "$1")" hot
	pbuildid --lines "$1" >named
	expect_grep "sym=hot	dso=\[bpf\]	src=[^	]*two.bpf.c:$HOT_LINE" named
	for form in "$1" named; do
		expect_status 0 pdecode --annotate hot "$form"
		hottest_line >top
		expect_grep "two.bpf.c:$HOT_LINE  x = x / d .* the hot line" top
		expect_between 70 "$(awk '{ print $1 + 0 }' top)" 100
		expect_grep '^ +L1:$' out
		expect_grep ' j[a-z]+ +0x[0-9a-f]+ <L1>$' out
	done
}

test_program_that_comes_and_goes() {
	compile_own_copy
	pcapture --text -o stream -- "$LOAD" load two.o run 400 unload sleep 20 >id
	expect_grep "^bpfprog	.*op=unload	id=$(<id)	" stream
	expect_hot_on_top stream
}

test_program_loaded_before() {
	compile_own_copy
	"$LOAD" load two.o wait go run 400 >id &
	wait_for test -s id
	pcapture --text -o stream -p $! &
	wait_for grep -qs ^run stream
	touch go
	wait
	expect_eq "$(about "$(<id)" name) $(about "$(<id)" time)" 'entry '
	expect_hot_on_top stream
}

test_recording_by_perf() {
	need perf
	compile_own_copy
	"$LOAD" load two.o wait go run 400 wait stop >id &
	wait_for test -s id
	perf record -q -N -e cpu-clock -g -p $! -o perf.data -- sh -c \
		"touch go; until [ \$(cut -d' ' -f15 /proc/$!/stat) -ge 30 ]; do sleep 0.1; done"
	touch stop
	wait
	pcapture -i perf.data --text -o stream
	expect_hot_on_top stream
}

test_calls_are_named() {
	capture_load "$FIXTURE/two.o" run 50
	expect_status 0 pdecode --annotate "entry@$(about "$(<id)" addrs | cut -d';' -f1)" stream
	expect_grep 'call +0x[0-9a-f]+ <cold>$' out
	expect_grep 'call +0x[0-9a-f]+ <hot>$' out
	expect_grep 'call +0x[0-9a-f]+ <bpf_user_rnd_u32>$' out
}

test_one_address_used_in_turn() {
	local status=0 name switch

	# The first load in a process is crowded by libbpf's probes, and lands elsewhere.
	pcapture --text -o stream -- "$LOAD" load "$FIXTURE/two.o" unload sleep 200 \
		load "$FIXTURE/first.o" run 300 replace "$FIXTURE/second.o" run 150 >ids || status=$?
	[[ $status != 77 ]] || skip 'the kernel did not reuse the address'
	expect_eq $status 0

	switch=$(about "$(tail -n 1 ids)" time)
	pbuildid stream | grep -F 'dso=[bpf]' | pdecode --fields time,sym >names
	for name in first second; do
		expect_between 50 "$(grep -c "	$name\$" names)" 1000
	done
	awk -v t="$switch" '$1 ~ /^[0-9]/ && $2 != ($1 < t ? "first" : "second")' names >wrong
	refute_grep . wrong

	expect_status 0 pdecode --annotate first stream
	expect_grep "^first in \[bpf\] at .*: $(grep -c '	first$' names) of " out
}

test_code_and_lines_agree_with_bpftool() {
	local id
	need bpftool jq
	keep_loaded "$FIXTURE/two.o"
	id=$(<id)
	pcapture --text -o stream -- true

	bpftool -j prog show id "$id" >show.json
	expect_eq "$(about "$id" name) $(about "$id" tag) $(about "$id" btf)" \
		"$(jq -r '"\(.name) \(.tag) \(.btf_id)"' show.json)"
	about "$id" code | base64 -d >bytes
	expect_eq "$(wc -c <bytes)" "$(jq .bytes_jited show.json)"

	# A bpftool without a disassembler, such as Debian 12's, will not give the bytes.
	if bpftool prog dump jited id "$id" file their-code; then
		cmp bytes their-code
	fi

	bpftool -j prog dump xlated id "$id" linum |
		jq -r '.[] | select(.line_num) | "\(.line_num) \(.line_col // 0)"' >their-lines
	about "$id" lineinfo | base64 -d | od -An -v -tu4 -w16 |
		awk '$4 >= 1024 { print int($4 / 1024), $4 % 1024 }' >lines
	expect_between 8 "$(wc -l <lines)" 100
	diff lines their-lines

	grep -P "^btf\tid=$(about "$id" btf)\t" stream | field btf data | base64 -d >types
	diff <(bpftool btf dump file types) <(bpftool btf dump prog id "$id")
}

test_listing_agrees_with_objdump() {
	local start
	need objdump
	keep_loaded "$FIXTURE/first.o"
	pcapture --text -o stream -- true
	start=$(about "$(<id)" addrs)
	about "$(<id)" code | base64 -d >bytes
	objdump -D -b binary -m i386:x86-64 --no-show-raw-insn --adjust-vma="$start" bytes |
		awk '/^ffff.*:\t/ && $2 !~ /nop|xchg/ { print $1, $2 }' >theirs
	pdecode --annotate "first@$start" stream |
		awk '$1 ~ /^ffff.*:$/ && $2 !~ /nop|xchg/ { print $1, $2 }' >ours
	expect_between 20 "$(wc -l <ours)" 1000
	diff ours theirs
}

run_tests
