#!/usr/bin/env bash
# pdecode --annotate on native code.
# shellcheck source=tests/harness/test.sh
. "$(dirname "$0")/../harness/test.sh"

HOT_LINE=$(grep -n 'the hot line' "$HERE/programs/sum.c" | cut -d: -f1)

setup() {
	need_x86
	need gcc objdump nm
}

# build [FLAG]...: src/sum.c as `app`, at a fixed address.
build() {
	mkdir -p src
	[[ -e src/sum.c ]] || cp "$HERE/programs/sum.c" src
	gcc -O2 -g -no-pie "$@" -o app src/sum.c
}

address() { address_of app "$1" | sed 's/^/0x/'; }

map_app() { echo "map  pid=1  start=0x400000  end=0x500000  offset=0x0  prot=r-x  path=$PWD/app" | records; }

# sample ADDRESS [FIELDS]
sample() { printf 'sample  pid=1  ip=%#x  %s\n' "$1" "${2:-tid=1}" | records; }

simple_stream() {
	map_app
	sample "$(address sum)"
}

# The addresses and instructions in `out`.
instructions() { sed -nE 's/^.{9} {4}([0-9a-f]+):  /\1 /p' out; }

# Leaves out what objdump adds, and what two disassemblers may spell differently.
normalize() {
	# shellcheck disable=SC2016
	sed -E 's/[[:space:]]*[#<].*//; s/[[:space:]]+/ /g; s/ 0x([0-9a-f]+)$/ \1/; s/\b0x0\(/(/
		s/ .*(nop|xchg %ax,%ax).*/ nop/; s/(sh[lr]|sar|ro[lr])([bwlq]?) \$(0x)?1,/\1\2 /'
}

objdump_of() { objdump -d --no-show-raw-insn "$@" | sed -nE 's/^ +([0-9a-f]+):\t/\1 /p'; }

test_capture_raw_and_named() {
	need_perf_events
	build -pie -fPIE
	pcapture --text -o stream -- ./app
	expect_status 0 pdecode --annotate sum stream
	expect_eq "$(<err)" ''
	sed -n '/^Hottest lines/{n;p}' out >top
	expect_grep "sum.c:$HOT_LINE  total \+= .* the hot line" top
	expect_grep "^sum in app at .*: $(pbuildid stream | grep -c '	sym=sum	') of " out
	pbuildid -b stream | pdecode --annotate sum | diff out -
}

test_listing_agrees_with_objdump() {
	local name
	build
	simple_stream >stream
	for name in sum main; do
		expect_status 0 pdecode --annotate $name stream
		instructions | normalize >ours
		expect_between 10 "$(wc -l <ours)" 200
		objdump_of --disassemble=$name app | normalize | diff ours -
	done
}

test_lines_agree_with_addr2line() {
	build
	simple_stream >stream
	expect_status 0 pdecode --annotate sum stream
	sed '1,/^Code/d; s/^.........//' out | awk '/^sum.c/ { line = $1 } /^    / { print line }' >ours
	instructions | cut -d' ' -f1 | addr2line -s -e app | cut -d' ' -f1 | diff ours -
}

test_a_whole_program_agrees_with_objdump() {
	local program
	program=$(command -v sort)
	"$BUILD/tests/annotate/disasm-tool" "$program" | normalize >ours
	objdump_of -j .text "$program" | normalize >theirs
	diff <(cut -d' ' -f1 ours) <(cut -d' ' -f1 theirs)
	paste ours theirs | awk -F'\t' '$1 != $2 && !/ (rep[nz]* |f[a-z]+ |movs[bwlq]\t)/' >unlike
	expect_between 0 "$(wc -l <unlike)" $(($(wc -l <ours) / 1000))
}

test_jumps_have_labels_and_calls_have_names() {
	local target label
	build
	simple_stream >stream
	expect_status 0 pdecode --annotate sum stream
	expect_grep 'call +0x[0-9a-f]+ <puts@plt>$' out
	sed -nE 's/.* j[a-z]+ +0x([0-9a-f]+) <(L[0-9]+)>$/\1 \2/p' out >jumps
	expect_eq "$(wc -l <jumps)" "$(objdump_of --disassemble=sum app | grep -c ' j')"
	while read -r target label; do
		grep -A1 " $label:\$" out >labelled
		expect_grep " $target:  " labelled
	done <jumps
}

test_shares_follow_periods_and_filters() {
	local first second
	build
	read -r first second < <(objdump_of --disassemble=sum app | awk 'NR <= 2 { printf "%s ", $1 }
		END { print "" }')
	{
		map_app
		sample "0x$first" 'time=10  tid=1  event=a  period=30'
		sample "0x$second" 'time=20  tid=2  event=a  period=10'
		sample "0x$second" 'time=30  tid=2  event=b  period=500'
		sample "$(address main)" 'time=40  tid=1  event=a  period=1000'
	} >stream
	expect_status 0 pdecode --annotate sum stream
	expect_grep ': 2 of 3 samples of a$' out
	expect_grep "^ 75.00% +$first:" out
	expect_grep "^ 25.00% +$second:" out
	expect_status 0 pdecode --annotate sum --event b stream
	expect_grep "^100.00% +$second:" out
	expect_status 0 pdecode --annotate sum --tid 1 stream
	expect_grep "^100.00% +$first:" out
	expect_status 0 pdecode --annotate sum --time 15..25 stream
	expect_grep ': 1 of 1 samples' out
	sed '/^map/ s/$/\ttime=0/' stream | pdecode --annotate sum --time 5ns..15ns >out
	expect_grep "^100.00% +$second:" out
	expect_status 2 pdecode --annotate sum --event c stream
	expect_grep 'the stream has a, b' err
}

test_source_that_moved() {
	build
	simple_stream >stream
	mkdir moved
	mv src moved
	expect_status 0 pdecode --annotate sum stream
	expect_grep "  sum.c:$HOT_LINE\$" out
	expect_grep 'sum.c: cannot read the source.*--source-dir' err

	echo decoy >moved/sum.c
	expect_status 0 pdecode --annotate sum --source-dir moved stream
	expect_grep 'the hot line' out
	expect_status 2 pdecode --annotate sum --source-dir nowhere stream
}

test_source_that_changed_gets_a_warning() {
	build
	{ echo $'run\tstarted=1000' && simple_stream && echo end; } >stream
	expect_status 0 pdecode --annotate sum stream
	expect_grep 'sum.c: changed since the recording' err
}

test_source_stays_text() {
	mkdir src
	{ printf '\xef\xbb\xbf' && sed 's/the hot line/\x1b[2J\tcafé/; s/$/\r/' "$HERE/programs/sum.c"; } >src/sum.c
	build
	simple_stream >stream
	expect_status 0 pdecode --annotate sum stream
	expect_grep '/\* \\x1b\[2J café \*/$' out
}

test_without_debug_information() {
	build -g0
	simple_stream >stream
	expect_status 0 pdecode --annotate sum stream
	expect_grep '^100.00% +[0-9a-f]+:  ' out
	refute_grep 'sum\.c|Hottest' out
}

test_several_functions_of_one_name() {
	local first second
	echo 'static int sum(int x) { return x + 1; } int (*keep)(int) = sum;' >other.c
	build other.c
	read -r first second < <(address sum | xargs)
	{ map_app && sample "$second"; } >stream
	expect_status 0 pdecode --annotate sum stream
	expect_grep '^2 functions match' out
	expect_grep "^ +1  sum( \(other.c\))?@$(printf %#x "$second")  app  " out
	expect_grep '  other.c:1$' out
	expect_eq "$(grep -c '^sum.* in app' out)" 1
	expect_status 0 pdecode --annotate "sum@$first" stream
	expect_grep "^sum.* in app at $(printf %#x "$first"): 0 of 1 " out
	expect_status 0 pdecode --annotate main@app stream
	expect_status 1 pdecode --annotate main@libc.so.6 stream
}

test_no_such_function() {
	build
	simple_stream >stream
	expect_status 1 pdecode --annotate su stream
	expect_grep "no function is called 'su'" err
	expect_grep 'similar names that have samples: sum$' err
	expect_eq "$(<out)" ''
}

test_function_without_code_is_trouble() {
	records >stream <<-EOF
		ksym  op=load  addr=0xffffffffc0001000  len=64  name=bpf_prog_0123456789abcdef_gone  kind=bpf
		bpfprog  op=load  id=1  tag=0123456789abcdef  name=gone  reason=unloaded before it could be read
		sample  pid=1  ip=0xffffffffc0001004
	EOF
	expect_status 2 pdecode --annotate gone stream
	expect_grep 'gone in \[bpf\]: no code to list' err
}

test_cut_stream_is_listed_and_is_trouble() {
	build
	{ echo run && simple_stream; } >stream
	expect_status 2 pdecode --annotate sum stream
	expect_grep '^100.00%' out
}

test_colour_only_on_a_terminal() {
	need script
	build
	simple_stream >stream
	on_terminal 'pdecode --annotate sum stream' >coloured
	expect_grep $'^\e\\[31m100.00%' coloured
	on_terminal 'NO_COLOR=1 pdecode --annotate sum stream' >plain
	pdecode --annotate sum stream >>plain
	refute_grep $'\e' plain
}

test_names_that_no_symbol_has() {
	local name
	cat >app.cc <<-EOF
		volatile int total;
		static inline __attribute__((always_inline)) void inner() { total *= 77; }
		__attribute__((noinline)) void get(int) { total ^= 55; inner(); }
		__attribute__((noinline)) void get(char) { total -= 33; }
		int main() { get(1), get('a'); }
	EOF
	g++ -O1 -g -no-pie -o app app.cc
	{ map_app && sample "0x$(objdump -d app | awk -F '[ :]+' '/imul/ { print $2 }')"; } >in
	expect_status 0 pdecode --annotate inner in
	expect_grep '^inner, inlined into get\(int\) in app at .*: 1 of 1' out
	expect_grep '100.00% .*imul' out
	refute_grep xor out
	expect_status 0 pdecode --annotate 'get(char)' in
	expect_grep '^get\(char\) in app' out
	strip app
	name=$(pbuildid -q in | field sample sym)
	expect_status 0 pdecode --annotate "$name" in
	expect_grep '100.00% .*imul' out
	expect_grep xor out
	refute_grep sub out
}

test_the_event_is_the_first_that_was_declared() {
	build
	{
		printf 'event\tname=%s\tperiod=1\n' page-faults cycles:u context-switches
		map_app
		sample "$(address main)" event=context-switches
		sample "$(address sum)" event=cycles:u
		sample "$(address main)" event=context-switches
	} >stream
	expect_grep ': 1 of 1 samples of cycles:u$' <(pdecode --annotate sum stream)
	expect_grep ': 1 of 1 samples of cycles:u$' <(pdecode --annotate sum --event cycles stream)
}

run_tests
