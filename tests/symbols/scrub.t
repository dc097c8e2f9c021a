#!/usr/bin/env bash
# A program's memory and registers get no further than pbuildid, a store or a report.
# shellcheck source=tests/symbols/lib.sh
. "$(dirname "$0")/lib.sh"

SECRET=6e69616c70736569
STORE=(presult store -q -B main --commit 1234567 --commit-number 1)

write_stream() {
	records <<-EOF
		run  name=app
		map  pid=1  start=0x1000  end=0x2000  prot=r-x  path=//anon
		map  pid=1  start=0x3000  end=0x4000  prot=rw-  path=//anon
		jit  pid=1  addr=0x5000  len=16  name=interpreted
		sample  pid=1  mode=user  stack=0x1100;0x$SECRET;0x5008;0x1200;0x1300
		sample  pid=1  mode=user  stack=0x3008;0x1300  regmask=0x1  regs=0x$SECRET  iregmask=0x1  iregs=0x$SECRET
		sample  pid=1  mode=kernel  stack=0xffffffff$(cut -c 1-8 <<<$SECRET);0x1300;0xffffffff81000010  kdepth=1
		sample  pid=1  ip=0x1300  raw=c2VjcmV0  arg.id=39  arg.args=0x$SECRET  runtime=python  rtstack=0x$SECRET
		end
	EOF
}

expect_scrubbed() {
	refute_grep "${SECRET:0:8}|0x3008|0x1100|raw=" "$1"
	expect_eq "$(field sample stack "$1" | xargs)" '0x5008;0x1200;0x1300 0x1300 0x1300;0xffffffff81000010'
	expect_eq "$(field sample cut "$1" | xargs)" 'no-code no-code no-code'
	expect_grep 'arg.id=39' "$1"
}

test_after_pbuildid() {
	write_stream | pbuildid -q >named
	expect_scrubbed named
}

test_in_a_store() {
	need git
	write_stream >raw
	"${STORE[@]}" raw store >/dev/null
	presult cat store::main >stored
	expect_scrubbed stored
}

test_in_a_report() {
	write_stream | presult report -q -f folded >out
	expect_grep '0x5008;0x1200;0x1300' out
	refute_grep "${SECRET:0:8}|0x3008" out
}

test_in_a_stream_without_maps() {
	write_stream | grep ^sample | pbuildid -q >named
	refute_grep "${SECRET:0:8}" named
}

test_a_field_that_is_asked_for_stays() {
	write_stream | pbuildid -q --keep iregs --keep raw >named
	expect_eq "$(field sample iregs named) $(field sample raw named)" "0x$SECRET c2VjcmV0"
	refute_grep $'\tregs=' named
	expect_status 2 pbuildid --keep ustack /dev/null
	expect_grep 'only regs, iregs and raw' err
}

# The frame pointer leads to a frame of text.
test_real_walk_into_data() {
	need_x86
	need gcc
	need_perf_events
	cat >app.c <<-EOF
		int main(void)
		{
			static unsigned long frame[] = { 0, 0x$SECRET };
			long left = 1 << 26;

			__asm__ volatile("xchg %1, %%rbp; 1: dec %0; jnz 1b; xchg %1, %%rbp"
					 : "+c"(left) : "d"(frame));
		}
	EOF
	gcc -O1 -o app app.c
	capture -g fp -- ./app
	pdecode raw >text
	expect_grep $SECRET text
	refute_grep $SECRET named
	expect_stacks main main frame-pointer
}

run_tests
