#!/usr/bin/env bash
# A stack that comes again is answered from memory.
# Two processes have different files at one address. Neither file exists, so awk knows the names.
. tests/harness/test.sh

# generate SEED STACKS SAMPLES: writes the stream to SEED.in, and appends to want.
generate() {
	awk -v seed="$1" -v stacks="$2" -v samples="$3" 'BEGIN {
		srand(seed)
		print "run"
		for (pid = 1; pid <= 2; pid++) {
			print "comm\tpid=" pid "\ttid=" pid "\tname=p" pid
			print "comm\tpid=" pid "\ttid=" pid + 2 "\tname=t" pid
			print "map\tpid=" pid "\tstart=0x1000\tend=0x900000\tprot=r-x\tpath=/gone" seed pid
		}
		while (samples--) {
			pid = 1 + (rand() < 0.3)
			thread = rand() < 0.3
			leaf = int(rand() * rand() * stacks)
			printf "sample\tpid=%d\ttid=%d\tstack=0x%x;0x%x\n", pid, pid + 2 * thread,
				4097 + leaf % 7, 4096 + leaf
			printf "%s%d;gone%d%d+0x%x;gone%d%d+0x%x\n", thread ? "t" : "p", pid,
				seed, pid, leaf % 7, seed, pid, leaf >>"want"
		}
		print "end"
	}' | pdecode -b >"$1.in"
}

expect_as_generated() {
	cat "$@" | pbuildid -q >named
	pdecode --type sample --fields comm,frames named | tr '\t' ';' | cmp - want
	sort want | uniq -c | awk '{ print $2, $1 }' | sort >folded
	presult report -q -f folded named | sort | cmp - folded
}

test_processes_and_threads_share_a_stack() {
	generate 1 50 5000
	expect_as_generated 1.in
}

test_joined_streams_share_a_place() {
	generate 1 50 5000
	generate 2 80 5000
	expect_as_generated 1.in 2.in
}

test_more_stacks_than_any_table_keeps() {
	generate 1 400000 300000
	expect_as_generated 1.in
}

# In text, each value is lent from the address of the one before it.
test_names_differ_in_one_byte() {
	awk 'BEGIN {
		for (len = 1; len <= 20; len++)
			for (at = 0; at <= len; at++) {
				name = ""
				for (i = 1; i <= len; i++)
					name = name (i == at ? "b" : "a")
				print "sample\tcomm=c\tframes=" name
				print "c;" name " 1" >"want"
			}
	}' >in
	pdecode -b in >binary
	sort -o want want
	presult report -q -f folded in | sort | cmp - want
	presult report -q -f folded binary | sort | cmp - want
}

test_a_stack_is_sent_once() {
	generate 1 50 5000
	pbuildid -q -b 1.in >named
	expect_between 1 "$(wc -c <named)" $(($(pdecode named | pdecode -b | wc -c) * 102 / 100))
}

run_tests
