/* Burns a twentieth of a second of CPU time in the function NAME. */
#include <time.h>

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
	while (clock() < CLOCKS_PER_SEC / 20)
		NAME();
	return 0;
}
