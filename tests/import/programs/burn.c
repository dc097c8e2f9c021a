/* Two threads that each burn a fixed amount of CPU time, three calls deep. */
#include <pthread.h>
#include <stdlib.h>

#include "../../harness/work-clock.h"

static long milliseconds;

static void inner(void)
{
	for (volatile int i = 0; i < 300000; i++)
		continue;
}

static void *outer(void *unused)
{
	while (worked_us() < milliseconds * 1000)
		inner();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t other;

	milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 50;
	if (pthread_create(&other, NULL, outer, NULL))
		return 1;
	outer(NULL);
	return pthread_join(other, NULL);
}
