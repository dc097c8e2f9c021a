#!/usr/bin/env bash
# Stacks of running programs, however those were built.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

ROOTED='_start;[^;]*;[^;]*;main'
NO_TABLES=(-fno-asynchronous-unwind-tables -fno-unwind-tables)

# build FILE [FLAG]...
build() {
	"${COMPILER:-gcc}" -O2 -fno-optimize-sibling-calls -fomit-frame-pointer -pthread "${@:2}" \
		-o "$1" "$PROGRAMS/calls.c"
}

setup() {
	need_x86
	need gcc objcopy readelf
	need_perf_events
	build plain -fno-builtin
	build chained -fno-omit-frame-pointer
	gcc -O1 -fomit-frame-pointer -pthread -o beyond "$PROGRAMS/beyond.c"
}

expect_outer() {
	capture -- "$1" outer
	expect_stacks hot "$ROOTED;outer;hot"
}

test_pie_fixed_and_static() {
	local flag
	for flag in -pie -no-pie -static -static-pie; do
		build app $flag
		expect_outer ./app
	done
}

test_clang_and_lld() {
	need clang ld.lld
	COMPILER=clang build app -fuse-ld=lld
	expect_outer ./app
}

test_without_eh_frame_hdr() {
	build app -Wl,--no-eh-frame-hdr
	readelf -lW app >segments
	refute_grep GNU_EH_FRAME segments
	expect_outer ./app
}

test_without_section_headers() {
	build app
	mkdir debug
	objcopy --only-keep-debug app debug/app.debug
	printf '\0\0\0\0\0\0\0\0' | dd of=app bs=1 seek=40 conv=notrunc status=none
	printf '\0\0\0\0' | dd of=app bs=1 seek=60 conv=notrunc status=none
	capture -- ./app outer
	pbuildid --debug-dir debug --text -o named raw
	expect_stacks hot "$ROOTED;outer;hot"
}

test_debug_frame_in_the_program_or_beside_it() {
	build app -g "${NO_TABLES[@]}"
	readelf -SW app >sections
	expect_grep debug_frame sections
	expect_outer ./app
	rm -r "$XDG_CACHE_HOME"
	objcopy --only-keep-debug --compress-debug-sections app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	expect_outer ./app
}

test_frame_pointers_where_there_are_no_tables() {
	build app -fno-omit-frame-pointer "${NO_TABLES[@]}"
	expect_outer ./app
}

test_neither_tables_nor_frame_pointers() {
	build app "${NO_TABLES[@]}"
	capture -- ./app sort
	expect_stacks hot "$ROOTED;sort;.+;compare;outer;hot"
	capture -- ./app last
	expect_stacks hot 'finish;outer;hot' no-cfi
}

test_assembly_without_tables_keeps_its_caller() {
	local flag
	cat >app.c <<-'EOF'
		void bare(long), framed(long), tabled(long);
		__asm__(".text; .type bare, @function; bare: dec %rdi; jnz bare; ret; .size bare, . - bare;"
			".type framed, @function; framed: push %rbp; push %rbx; sub $40, %rsp;"
			"mov %rdi, %rbp; 1: dec %rbp; jnz 1b; add $40, %rsp; pop %rbx; pop %rbp; ret;"
			".size framed, . - framed;"
			".type tabled, @function; tabled: lea 2f(%rip), %rax; 1: dec %rdi; jnz 1b;"
			"jmp *%rax; 2: ret; .size tabled, . - tabled");
		__attribute__((noinline)) void caller(void) { bare(N), framed(N), tabled(N); }
		int main(void) { caller(); }
	EOF
	for flag in -fomit-frame-pointer -fno-omit-frame-pointer; do
		gcc -O1 -DN=40000000 $flag -o app app.c
		capture -- ./app
		expect_stacks bare "$ROOTED;caller;bare"
		expect_stacks framed "$ROOTED;caller;framed"
		expect_stacks tabled "$ROOTED;caller;tabled"
	done
}

test_musl() {
	need musl-gcc
	COMPILER=musl-gcc build app
	capture -- ./app sort
	expect_stacks hot '[^;]+;main;sort;.+;compare;outer;hot'
	capture -- ./app thread
	expect_stacks hot '[^;]+;worker;outer;hot'
}

test_root_of_a_fiber_is_a_root() {
	capture -- "$FIXTURE/plain" fiber
	expect_stacks hot '(__start_context|libc.so.6\+0x[0-9a-f]+);outer;hot'
}

# The samples before pcapture first sees the gap are cut, and say why.
test_pages_that_were_never_touched() {
	capture -- "$FIXTURE/plain" sparse
	grep -P '\tsym=hot\t' named >all
	expect_eq "$(field sample cut all | sort -u)" unreadable
	tail -n 10 all >named
	expect_stacks hot "$ROOTED;sparse;outer;hot"
}

test_missing_file_is_the_cause_of_a_cut() {
	build app
	PERFPIPE_CACHE_SIZE=0 capture -- ./app outer
	rm app
	pbuildid -q raw | grep -P '\tdso=app\t' >named
	expect_eq "$(field sample cut named | sort | uniq -c | sort -rn | awk '{ print $2; exit }')" no-file
}

test_walk_by_frame_pointer_is_whole_or_says_not() {
	capture -g fp -- "$FIXTURE/chained" outer
	expect_stacks hot '[^;]+;main;outer;hot'
	capture -g fp -- "$FIXTURE/plain" outer
	expect_stacks hot hot frame-pointer
}

test_through_the_c_library() {
	capture -- "$FIXTURE/plain" sort
	expect_stacks hot "$ROOTED;sort;.+;compare;outer;hot"
}

test_through_a_signal() {
	capture -- "$FIXTURE/plain" busy
	expect_stacks hot "$ROOTED;busy;await_alarm;[^;]+;handler;outer;hot"
	capture -- "$FIXTURE/plain" bare
	expect_stacks hot "$ROOTED;bare;await_alarm;restore;handler;outer;hot"
}

test_handler_on_a_stack_of_its_own_is_a_cut_by_the_copy_alone() {
	capture --no-runtimes -- "$FIXTURE/plain" apart
	expect_stacks hot '[^;]+;[^;]+;handler;outer;hot' signal-stack
	capture --no-runtimes -- "$FIXTURE/beyond" signalled
	expect_stacks for_left '[^;]+;([^;]+;)?[^;]+;handler;for_left' signal-stack
}

# expect_beyond ROOT BETWEEN ARGUMENT...: the first samples are cut, and no others are wrong.
expect_beyond() {
	local side
	chrt -f 1 true 2>/dev/null || skip 'only a real-time thread surely looks in time'
	capture -- "$FIXTURE/beyond" "${@:3}"
	refute_grep $'\t'usplit= named
	grep -v truncated=1 named >whole
	mv whole named
	for side in left right; do
		expect_stacks "for_$side" "$1;take_turns;$side;$2;for_$side"
	done
}

test_stack_that_is_deeper_than_the_copy() {
	expect_beyond "$ROOTED" 'deep(;recurse){100}' deep
}

test_huge_frame_in_a_thread_that_outlives_the_first() {
	expect_beyond '[^;]+;[^;]+' huge huge thread
}

test_what_a_handler_on_a_stack_of_its_own_interrupted() {
	expect_beyond "$ROOTED" 'signalled;raise;.+;handler' signalled
}

# Its two sides have like frames at the same places, and differ only far out. A sample of another
# process makes pbuildid forget the stack before.
test_a_stack_owes_nothing_to_the_one_before() {
	gcc -O1 -fno-omit-frame-pointer -pthread -o chained "$PROGRAMS/beyond.c"
	for program in "$FIXTURE/beyond" ./chained; do
		capture -- "$program" deep
		expect_grep ';left;deep;.*;for_left' named
		expect_grep ';right;deep;.*;for_right' named
		pdecode raw | sed -E '/^sample/ { p; s/\tpid=[0-9]+/\tpid=0/; s/\tip=0x/&1/; s/\tustack=[^\t]*/\tustack=AAAA/ }' |
			pbuildid -q | grep ^sample | grep -vw pid=0 | cmp - <(grep ^sample named)
	done
}

test_call_of_a_null_pointer_is_no_root() {
	capture -- "$FIXTURE/plain" astray
	expect_stacks hot '[^;]+;finish;outer;hot' no-code
}

test_realigned_frame() {
	capture -- "$FIXTURE/plain" realign
	expect_stacks hot "$ROOTED;realign;outer;hot"
}

test_call_that_ends_its_function() {
	capture -- "$FIXTURE/plain" last
	expect_stacks hot "$ROOTED;last;finish;outer;hot"
}

test_thread() {
	capture -- "$FIXTURE/plain" thread
	expect_stacks hot '[^;]+;[^;]+;worker;outer;hot'
}

test_frame_pointers_go_on_past_the_copy() {
	capture --no-runtimes -- "$FIXTURE/chained" deep
	expect_stacks hot '.*;main;deep;(recurse;){100}hot' copy-limit
	capture --no-runtimes -- "$FIXTURE/chained" large
	expect_stacks hot '.*;main;large;outer;hot' copy-limit
}

test_without_them_the_end_of_the_copy_is_a_cut() {
	capture --no-runtimes -- "$FIXTURE/plain" deep
	expect_stacks hot '(recurse;){5,99}hot' copy-limit
	capture --stack-size 8K -- "$FIXTURE/plain" deep
	expect_stacks hot '(recurse;){5,11}hot' stack-size
}

test_every_instruction_of_short_calls() {
	capture -- "$FIXTURE/plain" leaves
	expect_stacks 'leaves[^\t]*' "$ROOTED;leaves.*"
	grep -P '\tsym=[^\t]*(@plt|malloc|free|strdup)' named | grep -v 'dsos=ld-' >named.calls
	mv named.calls named
	expect_stacks '' '_start;.*'
	expect_grep '@plt' named
}

test_vdso() {
	capture -- "$FIXTURE/plain" poll_clock
	grep -qF 'dso=[vdso]' named || skip 'this clock is not read in the vDSO'
	expect_stacks __vdso_clock_gettime "$ROOTED;(poll_clock;|poll_clock;clock;)clock_gettime;__vdso_clock_gettime"
}

test_32_bit_programs() {
	local mode
	need_32_bits
	build app -m32
	expect_outer ./app
	for mode in 'sort;.+;compare' realign 'last;finish'; do
		capture -- ./app "${mode%%;*}"
		expect_stacks hot "$ROOTED;$mode;outer;hot"
	done
	capture -- ./app busy
	if grep -q 'path=.vdso.*buildid' named; then # it may be gone before it is read
		expect_stacks hot "$ROOTED;busy;await_alarm;__kernel_sigreturn;handler;outer;hot"
	fi
	build app -m32 -g -static "${NO_TABLES[@]}"
	expect_outer ./app
	build app -m32 -fno-omit-frame-pointer
	capture --no-runtimes -- ./app deep
	expect_stacks hot '(.*;)?main;deep;(recurse;){100}hot' copy-limit
}

test_go() {
	need go
	cat >main.go <<-EOF
		package main

		var sum int

		func leaf(i int) { sum += i * i }

		//go:noinline
		func hot() { for i := 0; i < 200000000; i++ { leaf(i) } }

		func main() { hot() }
	EOF
	go build -o app main.go
	capture -- ./app
	expect_stacks 'main.hot(;main.leaf)?' 'runtime.goexit[^;]*;runtime.main;main.main;main.hot(;main.leaf)?'
}

test_other_processors_keep_their_chain_with_a_remark() {
	records >in <<-EOF
		run  arch=riscv64
		sample  pid=1  ip=0x20  stack=0x10;0x20  regmask=0x1  regs=0x1  ustack=AAAA
		end
	EOF
	expect_status 0 pbuildid in
	expect_grep $'stack=0x10;0x20\t.*truncated=1' out
	refute_grep ustack out
	expect_grep '1 stacks were not unwound.*-g fp' err
}

# Prints readelf's rows as "ADDRESS CFA RETURN-ADDRESS".
rows_by_readelf() {
	readelf --debug-dump=frames-interp,no-follow-links "$1" | awk '
		/ CIE/ { fde = 0 }
		/ FDE / { fde = 1; end = $NF; sub(/.*\./, "", end) }
		$1 == "LOC" { returns = $NF == "ra" }
		fde && returns && $1 ~ /^[0-9a-f]+$/ && $2 ~ /[+-]|exp/ && $NF !~ /\)/ && $1 "" < end "" {
			rows[$1] = $2 " " $NF
		}
		END { for (addr in rows) print addr, rows[addr] }' | sort
}

test_rules_of_the_c_library_are_those_of_readelf() {
	local libc
	libc=$(gcc -print-file-name=libc.so.6)
	rows_by_readelf "$libc" >theirs
	expect_between 5000 "$(wc -l <theirs)" 1e9
	cut -d ' ' -f 1 theirs | "$BUILD/tests/symbols/rules-tool" "$libc" | diff - theirs
}

# Where both go by the same register. Even hand-written CFI has its faults.
test_frames_that_the_code_tells_are_those_of_its_cfi() {
	local libc alike unlike
	libc=$(gcc -print-file-name=libc.so.6)
	rows_by_readelf "$libc" | awk 'NR % 5 == 0' >theirs
	cut -d ' ' -f 1 theirs | "$BUILD/tests/symbols/rules-tool" "$libc" infer | paste theirs - >both
	read -r alike unlike < <(awk 'substr($2, 1, 3) == substr($5, 1, 3) { n[$2 == $5]++ }
		END { print n[1] + 0, n[0] + 0 }' both)
	expect_between $(($(wc -l <theirs) * 3 / 4)) "$alike" 1e9
	expect_between 0 "$unlike" $((alike / 200))
}

run_tests
