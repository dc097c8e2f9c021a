/* migrate MS MS: spends the first on CPU 0, and the second on CPU 1, where it touches 1,000 pages.
 */
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../../harness/work-clock.h"

#define BURN(ms)                                                            \
	for (long long end_ = worked_us() + (ms)*1000; worked_us() < end_;) \
		for (volatile int i_ = 0; i_ < 100000; i_++)

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void on_big(long ms)
{
	move_to(0);
	BURN(ms);
}

static void on_little(long ms)
{
	move_to(1);
	BURN(ms);
	for (int i = 0; i < 1000; i++)
		*(char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

int main(int argc, char **argv)
{
	on_big(strtol(argv[1], NULL, 10));
	if (argc > 2)
		on_little(strtol(argv[2], NULL, 10));
	return 0;
}
