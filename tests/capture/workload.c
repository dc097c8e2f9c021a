/* What the capture tests profile. They build it themselves, without sanitizers. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../harness/work-clock.h"

#define NOINLINE __attribute__((noinline))

/* A macro, so that the time is spent in the function that uses it. */
#define BURN(ms)                                                             \
	for (long long end_ = worked_us() + (ms)*1000L; worked_us() < end_;) \
		for (volatile int i_ = 0; i_ < 300000; i_++)

/* The tests rename this, to tell two builds apart. */
#ifndef HOT
#define HOT hot
#endif

static void announce(const char *path)
{
	close(open(path, O_WRONLY | O_CREAT, 0644));
}

static void await(const char *path)
{
	while (access(path, F_OK))
		usleep(5000);
}

NOINLINE static void HOT(long ms)
{
	BURN(ms);
}

NOINLINE static void seventy(long ms)
{
	BURN(ms * 7 / 10);
}

NOINLINE static void thirty(long ms)
{
	BURN(ms * 3 / 10);
}

NOINLINE static void naps(long count)
{
	while (count--)
		usleep(20000);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
NOINLINE static int recurse(long depth)
{
	volatile char pad[100] = { 0 };

	if (depth)
		recurse(depth - 1);
	else
		HOT(100);
	return pad[0];
}

static pthread_barrier_t barrier;

static void *work_after_barrier(void *arg)
{
	pthread_barrier_wait(&barrier);
	HOT(3);
	return arg;
}

/* Starts threads, with a pause after each, that all work once there is a file called `go`. */
static void threads(long count, unsigned pause_us)
{
	pthread_t *all = calloc((size_t)count, sizeof(*all));

	pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
	for (long i = 0; i < count; i++) {
		if (pthread_create(&all[i], NULL, work_after_barrier, NULL))
			exit(1);
		if (pause_us)
			usleep(pause_us);
	}
	announce("born");
	await("go");
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < count; i++)
		pthread_join(all[i], NULL);
	free(all);
}

/* Runs x86-64 code that counts down its argument, under two names at one address. */
static void jit(long ms)
{
	static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	static const char *const names[] = { "first code", "second code" };
	void *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644);
	memcpy(code, loop, sizeof(loop));
	for (int i = 0; i < 2; i++) {
		dprintf(fd, "%lx %zx %s\n", (unsigned long)code, sizeof(loop), names[i]);
		for (long long end = worked_us() + ms * 1000; worked_us() < end;)
			((void (*)(long))code)(1000000);
	}
}

static void touch_memory(long mib)
{
	volatile char *memory = mmap(NULL, (size_t)mib << 20, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, (size_t)mib << 20, MADV_NOHUGEPAGE);
	for (long at = 0; at < mib << 20; at += 4096)
		memory[at] = 1;
}

/* Runs @argv as a container runtime would, with perf_event_open failing. */
static int sandbox(char **argv)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		execvp(argv[0], argv);
	return 1;
}

/* Each pair of arguments is a step. */
int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2) {
		const char *step = argv[i], *word = argv[i + 1];
		long number = strtol(word, NULL, 10);

		if (!strcmp(step, "burn"))
			HOT(number);
		else if (!strcmp(step, "split"))
			seventy(number), thirty(number);
		else if (!strcmp(step, "naps"))
			naps(number);
		else if (!strcmp(step, "recurse"))
			recurse(number);
		else if (!strcmp(step, "threads"))
			threads(number, 0);
		else if (!strcmp(step, "births"))
			threads(number, 300);
		else if (!strcmp(step, "jit"))
			jit(number);
		else if (!strcmp(step, "memory"))
			touch_memory(number);
		else if (!strcmp(step, "announce"))
			announce(word);
		else if (!strcmp(step, "await"))
			await(word);
		else if (!strcmp(step, "unlink"))
			unlink(word);
		else
			return strcmp(step, "sandbox") ? 2 : sandbox(argv + i + 1);
	}
	return 0;
}
