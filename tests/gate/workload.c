/*
 * A program whose time is spread over four functions. Built with -DEXTRA=N, one
 * of them, checksum(), takes another N percent of the whole.
 *
 * usage: workload [THOUSANDS-OF-STEPS]
 */
#include <stdlib.h>

#ifndef EXTRA
#define EXTRA 0
#endif

/* One chain of dependent steps, so that neither alignment nor the cache has a say. */
#define STAGE(name)                                                       \
	static __attribute__((noinline)) unsigned long name(long steps)   \
	{                                                                 \
		unsigned long x = __LINE__;                               \
		for (; steps > 0; steps--) {                              \
			x = (x ^ x >> 7) * 0x9e3779b97f4a7c15 + __LINE__; \
			__asm__ volatile("" : "+r"(x));                   \
		}                                                         \
		return x;                                                 \
	}

STAGE(parse)
STAGE(transform)
STAGE(checksum)
STAGE(emit)

static __attribute__((noinline)) unsigned long process(long percent)
{
	return transform(40 * percent) + checksum((20 + EXTRA) * percent);
}

int main(int argc, char **argv)
{
	long percent = 10 * (argc > 1 ? strtol(argv[1], NULL, 10) : 20000);

	return parse(25 * percent) + process(percent) + emit(15 * percent) == 1;
}
