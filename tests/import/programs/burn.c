/* Two threads that each burn a fixed amount of CPU time, three calls deep. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static long milliseconds;

static long cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void inner(void)
{
	for (volatile int i = 0; i < 300000; i++)
		continue;
}

static void *outer(void *unused)
{
	while (cpu_milliseconds() < milliseconds)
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
