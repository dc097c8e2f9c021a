/* Burns 0.1 s of CPU, sleeps ten times for 50 ms, and prints how long the sleeps really took. */
#include <stdio.h>
#include <time.h>

#include "../../harness/work-clock.h"

static long long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

__attribute__((noinline)) static void work(void)
{
	while (worked_us() < 100000)
		for (volatile int i = 0; i < 100000; i++)
			;
}

__attribute__((noinline)) static void take_naps(void)
{
	for (int i = 0; i < 10; i++)
		nanosleep(&(struct timespec){ .tv_nsec = 50000000 }, NULL);
}

int main(void)
{
	long long start;

	work();
	start = now();
	take_naps();
	printf("%lld\n", now() - start);
	return 0;
}
