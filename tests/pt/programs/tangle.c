/* Every way that C has to leave a function. SALT makes another program at the same addresses. */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef SALT
#define SALT 0
#endif

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

static volatile int sink;
static jmp_buf outer;
static sigjmp_buf from_handler;

APART static int leaf(int n)
{
	return sink += n + SALT * sink * sink;
}

APART static int tail(int n)
{
	return leaf(n + 1);
}

APART static int indirect_tail(int (*next)(int), int n)
{
	return next(n);
}

APART static int descend(int depth)
{
	return depth ? sink = descend(depth - 1) + leaf(depth) : 0;
}

/* The longjmp is to an outer call of a function that has inner ones too. */
APART static void dive(int depth)
{
	if (depth == 4 && setjmp(outer)) {
		leaf(1);
		return;
	}
	if (!depth)
		longjmp(outer, 1);
	dive(depth - 1);
	sink++;
}

APART static int choose(int n)
{
	switch (n) {
	case 0:
		return sink = leaf(1);
	case 1:
		return sink = tail(2);
	case 2:
		return sink = choose(0);
	case 3:
		return sink = choose(4) * 2;
	case 4:
		return sink = choose(1) * 3;
	default:
		return 0;
	}
}

static void handle(int signal)
{
	sink = tail(signal);
	if (signal == SIGUSR2)
		siglongjmp(from_handler, 1);
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

APART static void sort(void)
{
	int numbers[40];

	for (int i = 0; i < 40; i++)
		numbers[i] = (i * 17 + SALT) % 41;
	qsort(numbers, 40, sizeof(*numbers), compare);
}

int main(void)
{
	signal(SIGUSR1, handle);
	signal(SIGUSR2, handle);
	for (volatile int i = 0; i < 6; i++) {
		indirect_tail(tail, i);
		choose(i);
		dive(6);
		kill(getpid(), SIGUSR1);
		if (!sigsetjmp(from_handler, 1))
			kill(getpid(), SIGUSR2);
	}
	descend(100);
	sort();
	return 0;
}
