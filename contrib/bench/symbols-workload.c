/* Spends so many milliseconds of CPU time under many stacks: its own, libc's and the kernel's. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define FRAME static __attribute__((noinline))

enum { DEPTH_MAX = 12, KEYS = 64 };

static unsigned seed = 1;
static volatile unsigned sink;

static unsigned choose(unsigned bound)
{
	seed = seed * 1103515245 + 12345;
	return (seed >> 16) % bound;
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

FRAME void sort_keys(void)
{
	int keys[KEYS];

	for (int i = 0; i < KEYS; i++)
		keys[i] = (int)choose(1000);
	qsort(keys, KEYS, sizeof(*keys), compare);
}

FRAME void format_number(void)
{
	char text[64];

	sink += (unsigned)snprintf(text, sizeof(text), "%g", choose(1000) / 7.0);
}

FRAME void touch_file(void)
{
	int fd = open("/dev/null", O_RDONLY);

	if (fd >= 0)
		close(fd);
}

FRAME void compute(void)
{
	for (int i = 0; i < 4000; i++)
		sink += choose(7);
}

FRAME void statement(int depth);

FRAME void expression(int depth)
{
	static void (*const leaves[])(void) = { sort_keys, format_number, touch_file, compute };

	if (depth < DEPTH_MAX && choose(4))
		statement(depth + 1);
	else
		leaves[choose(4)]();
}

FRAME void block(int depth)
{
	expression(depth);
}

FRAME void statement(int depth)
{
	if (choose(8))
		expression(depth);
	else
		block(depth);
}

int main(int argc, char **argv)
{
	clock_t end = (argc > 1 ? strtol(argv[1], NULL, 10) : 0) * (CLOCKS_PER_SEC / 1000);

	while (clock() < end) {
		for (int i = 0; i < 100; i++)
			statement(0);
	}
	return 0;
}
