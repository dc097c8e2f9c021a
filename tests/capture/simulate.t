#!/usr/bin/env bash
# pcapture --simulate: exact counts under Valgrind.
. tests/harness/test.sh

# Each function takes two instructions a step, and no other has its number of steps.
setup() {
	need cc valgrind
	need_x86
	cat >app.c <<-'EOF'
		#include <pthread.h>
		#include <sys/wait.h>
		#include <unistd.h>
		#define STEPS(name, n) __attribute__((naked)) void *name(void *unused) \
			{ __asm__("mov $" #n ", %eax; 1: dec %eax; jnz 1b; ret"); }
		#define EXPANDED(name, n) STEPS(name, n)
		STEPS(before_fork, 1000000) STEPS(before_exec, 2000) STEPS(between_execs, 3000)
		STEPS(after_execs, 4000) EXPANDED(in_thread, THREAD_STEPS)
		int main(int argc, char **argv)
		{
			pthread_t thread;
			if (argc == 3)
				return !!after_execs(0);
			if (argc == 2)
				between_execs(0), execl(argv[0], "", "", "", NULL);
			before_fork(0);
			if (!fork())
				before_exec(0), execl(argv[0], "", "", NULL);
			wait(0);
			pthread_create(&thread, 0, in_thread, 0);
			return pthread_join(thread, 0);
		}
	EOF
	cc -pthread -static -DTHREAD_STEPS=50000 -o old app.c
	cc -pthread -static -DTHREAD_STEPS=56000 -o new app.c
	pcapture --simulate --base ./old -- ./new >pair
	expect_eq "$(ls "$TMPDIR")" ''
}

test_counts_are_exact_across_threads_forks_and_execs() {
	presult report -f folded --where role=base "$FIXTURE/pair" >stacks
	expect_grep '^(.*;)?main;before_fork 2000002$' stacks
	expect_grep 'main;before_exec 4002$' stacks
	expect_grep 'main;between_execs 6002$' stacks
	expect_grep 'main;after_execs 8002$' stacks
	expect_grep 'start_thread;in_thread 100002$' stacks
	expect_eq "$(field count event "$FIXTURE/pair" | uniq -c | xargs)" '2 sim-instructions'
}

test_one_pair_catches_half_a_percent_and_names_the_function() {
	pbuildid "$FIXTURE/pair" >named
	expect_status 1 presult regression --threshold 0.2% named
	expect_grep '^regression +sim-instructions' out
	expect_grep '^regression +in_thread' out
}

test_without_valgrind_it_says_how_to_get_it() {
	PATH=$BUILD/bin expect_status 125 pcapture --simulate -- /bin/true
	expect_grep 'apt install valgrind' err
}

test_a_command_that_is_not_there_fails() {
	expect_status 127 pcapture --simulate -- ./missing
	refute_grep '^count' out
}

test_a_fork_or_an_exec_without_a_name_is_refused() {
	cat >raw.c <<-'EOF'
		#include <sys/syscall.h>
		#include <sys/wait.h>
		#include <unistd.h>
		int main(int argc, char **argv)
		{
			if (fork() && wait(0) && syscall(SYS_fork))
				wait(0);
			_exit(0);
		}
	EOF
	cc -static -o raw raw.c
	expect_status 125 pcapture --simulate -- ./raw
	expect_grep "did not see a fork coming, and would have counted the parent's work twice" err
	refute_grep '^count' out
	strip -o stripped "$FIXTURE/old"
	expect_status 125 pcapture --simulate -- ./stripped exec
	expect_grep 'did not see an exec coming' err
	expect_status 0 pcapture --simulate -- ./stripped neither kind
}

run_tests
