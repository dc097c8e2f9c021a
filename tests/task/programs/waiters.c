/* Threads that wait in known ways. usage: waiters SCENE */
#define _GNU_SOURCE 1
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

/* The count keeps the last call from becoming a jump. */
#define FUNCTION __attribute__((noinline)) static
static volatile int calls;

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;
static int there[2], back[2];

static long long now(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static void spin(long long ns)
{
	for (long long end = now(CLOCK_MONOTONIC) + ns; now(CLOCK_MONOTONIC) < end;)
		continue;
}

static void in_pair(void *(*other)(void *), void *(*own)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, other, NULL);
	own(NULL);
	pthread_join(thread, NULL);
}

FUNCTION void *want_first(void *unused)
{
	pthread_mutex_lock(&second_lock);
	pthread_barrier_wait(&both_hold);
	calls += pthread_mutex_lock(&first_lock);
	return unused;
}

FUNCTION void *want_second(void *unused)
{
	pthread_mutex_lock(&first_lock);
	pthread_barrier_wait(&both_hold);
	calls += pthread_mutex_lock(&second_lock);
	return unused;
}

FUNCTION void *take_lock(void *unused)
{
	calls += pthread_mutex_lock(&first_lock);
	return unused;
}

/* glibc marks a mutex that has a waiter with 2. */
FUNCTION void *give_lock(void *unused)
{
	while (*(volatile int *)&first_lock != 2)
		usleep(1000);
	usleep(100000);
	calls += pthread_mutex_unlock(&first_lock);
	return unused;
}

/* A thread that ptrace stops comes back from this call with EINTR. */
FUNCTION int await_input(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	return epoll_wait(epoll, &event, 1, -1) == 1 ? 0 : errno;
}

static long long woken_at;

/* Prints how long it took from its wake-up until it ran, in milliseconds. */
FUNCTION void *starve(void *unused)
{
	char byte;

	calls += (int)read(there[0], &byte, 1);
	printf("%lld\n", (now(CLOCK_MONOTONIC) - woken_at) / 1000000);
	usleep(60000);
	return unused;
}

/* On one CPU, the thread that it wakes cannot run for 100 ms, or until the kernel takes pity. */
FUNCTION void *hog(void *unused)
{
	usleep(50000);
	if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }))
		_exit(77);
	woken_at = now(CLOCK_MONOTONIC);
	calls += (int)write(there[1], "", 1);
	spin(100000000);
	return unused;
}

enum { ROUNDS = 6000 };

/* Answers each byte after as many microseconds as it says. */
FUNCTION void *answer(void *unused)
{
	for (char delay; read(there[0], &delay, 1) == 1 && delay;) {
		spin(delay * 1000LL);
		calls += (int)write(back[1], "", 1);
	}
	return unused;
}

/* When an answer takes very long, the machine may have stood still while the asker was running. */
static struct asking {
	long long least, most;
} brief, longer;

static inline void ask(char delay, struct asking *waited)
{
	long long took = -now(CLOCK_MONOTONIC);

	calls += (int)(write(there[1], &delay, 1) + read(back[0], &delay, 1));
	took += now(CLOCK_MONOTONIC);
	waited->least += took < 50000000 ? took : 0;
	waited->most += took;
}

FUNCTION void ask_briefly(void)
{
	ask(15, &brief);
}

FUNCTION void ask_longer(void)
{
	ask(60, &longer);
}

FUNCTION void pause_once(void)
{
	calls += usleep(15000);
}

/* Prints the least and the greatest percentage of its waiting that was of the longer kind. */
FUNCTION void *flood(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		ask_briefly();
		ask_longer();
		if (i % (ROUNDS / 4) == ROUNDS / 8)
			pause_once();
	}
	calls += (int)write(there[1], "", 1);
	printf("%lld %lld\n", 100 * longer.least / (longer.least + brief.most),
	       100 * longer.most / (longer.most + brief.least));
	return unused;
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (pipe(there) || pipe(back) || pthread_barrier_init(&both_hold, NULL, 2))
		return 1;
	if (!strcmp(scene, "deadlock"))
		in_pair(want_first, want_second);
	if (!strcmp(scene, "handover") && !pthread_mutex_lock(&first_lock))
		in_pair(take_lock, give_lock);
	if (!strcmp(scene, "starve"))
		in_pair(starve, hog);
	if (!strcmp(scene, "flood"))
		in_pair(answer, flood);
	if (!strcmp(scene, "epoll"))
		calls = await_input();
	return !strcmp(scene, "epoll") ? calls : 0;
}
