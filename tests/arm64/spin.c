/* spin N: 2 * N instructions, in a leaf that has no frame record. */
#include <stdlib.h>

__attribute__((noinline)) void spin(long count)
{
#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(count) : : "cc");
#else
	while (count--)
		__asm__ volatile("");
#endif
}

__attribute__((noinline)) void caller(long count)
{
	spin(count);
	__asm__ volatile(""); /* no tail call */
}

int main(int argc, char **argv)
{
	caller(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
	return 0;
}
