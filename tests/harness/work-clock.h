/* The clock by which a test's workload burns CPU time. */
#pragma once

#include <time.h>

/*
 * The calling thread's CPU time, in microseconds. A virtual machine may charge a thread for
 * the time that it stood still, in which nothing was sampled. So a leap counts as one step:
 * ask at least every few milliseconds.
 */
static inline long long worked_us(void)
{
	enum { STEP = 1000, LEAP = 20000 };
	static _Thread_local long long last, total;
	struct timespec clock;
	long long now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &clock);
	now = clock.tv_sec * 1000000LL + clock.tv_nsec / 1000;
	total += now - last < LEAP ? now - last : STEP;
	last = now;
	return total;
}
