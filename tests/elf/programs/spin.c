/* Burns a twentieth of a second of CPU time in the function NAME. */
#include "../../harness/work-clock.h"

#ifndef NAME
#define NAME spin
#endif

static volatile unsigned long sink;

static __attribute__((noinline)) void NAME(void)
{
	for (int i = 0; i < 1000000; i++)
		sink += (unsigned long)i;
}

int main(void)
{
	while (worked_us() < 50000)
		NAME();
	return 0;
}
