/*
 * beyond MODE: left() and right() take turns, under frames that the kernel's copy of the stack
 * does not get past. Those are alike for both, and only the leaf tells whose turn it is.
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "../../harness/work-clock.h"

#define FRAME __attribute__((noinline))

enum { WORK_US = 200000, SPINS = 200000, DEPTH = 100, FRAME_SIZE = 1000 };
enum { HUGE_SIZE = 1 << 20, SIGNAL_STACK_SIZE = 1 << 15 };

static void (*between)(void), (*leaf)(void);

FRAME void for_left(void)
{
	for (volatile int i = 0; i < SPINS; i = i + 1)
		continue;
}

FRAME void for_right(void)
{
	for (volatile int i = SPINS; i; i = i - 1)
		continue;
}

FRAME void recurse(int depth)
{
	volatile char room[FRAME_SIZE];

	room[0] = 0;
	if (depth > 1)
		recurse(depth - 1);
	else
		leaf();
	room[1] = room[0];
}

FRAME void deep(void)
{
	recurse(DEPTH);
}

FRAME void huge(void)
{
	volatile char room[HUGE_SIZE];

	room[0] = 0;
	leaf();
	room[1] = room[0];
}

FRAME void handler(int signal)
{
	(void)signal;
	leaf(); /* NOLINT(bugprone-signal-handler): it only counts */
}

FRAME void signalled(void)
{
	raise(SIGUSR1);
}

FRAME void left(void)
{
	leaf = for_left;
	between();
}

FRAME void right(void)
{
	leaf = for_right;
	between();
}

/* The handler's stack lies above the frames that it interrupts. */
FRAME void *take_turns(void *arg)
{
	char stack[SIGNAL_STACK_SIZE];

	if (between == signalled)
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (long long end = worked_us() + WORK_US; worked_us() < end;) {
		left();
		right();
	}
	return arg;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 2)
		return 2;
	between = !strcmp(argv[1], "deep") ? deep : !strcmp(argv[1], "huge") ? huge : signalled;
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	if (argc == 2)
		take_turns(NULL);
	else if (!pthread_create(&thread, NULL, take_turns, NULL))
		pthread_exit(NULL);
	return 0;
}
