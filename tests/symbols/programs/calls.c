/* calls MODE: spends a little CPU time in hot(), or as the mode says, under a known stack. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, visibility("hidden")))

enum { TICKS = CLOCKS_PER_SEC / 20, ROUNDS = 40 };
enum { DEPTH = 100, FRAME_SIZE = 800, LARGER_THAN_THE_COPY = 70000 };

static volatile sig_atomic_t interrupted;

/* The clock alone is not enough: it runs on while a virtual machine stands still. */
#define REPEAT_FOR(ticks) \
	for (clock_t end = clock() + (ticks), round = 0; clock() < end || round < ROUNDS; round++)

FRAME void hot(void)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): nothing that a signal interrupts calls it */
	REPEAT_FOR(TICKS)
		for (volatile int i = 0; i < 500000; i = i + 1)
			continue;
}

FRAME void outer(void)
{
	hot();
}

FRAME int compare(const void *a, const void *b)
{
	outer();
	return *(const int *)a - *(const int *)b;
}

FRAME void sort(void)
{
	qsort((int[]){ 2, 1 }, 2, sizeof(int), compare);
}

FRAME void handler(int signal)
{
	outer();
	interrupted = signal;
}

/* The signal comes at an instruction that is no call. */
FRAME void await_alarm(void)
{
	struct itimerspec soon = { .it_value.tv_nsec = 5000000 };
	timer_t timer;

	timer_create(CLOCK_PROCESS_CPUTIME_ID, NULL, &timer);
	timer_settime(timer, 0, &soon, NULL);
	while (!interrupted)
		continue;
}

FRAME void busy(void)
{
	signal(SIGALRM, handler);
	await_alarm();
}

#ifdef __x86_64__
/* The same, as a C library does it whose trampoline has no CFI. */
void restore(void);
__asm__(".text; nop; .type restore, @function; restore: mov $15, %rax; syscall; .size restore, 9");

FRAME void bare(void)
{
	enum { RESTORER = 0x04000000 };
	const uintptr_t action[] = { (uintptr_t)handler, RESTORER, (uintptr_t)restore, 0 };

	syscall(SYS_rt_sigaction, SIGALRM, action, NULL, sizeof(uint64_t));
	await_alarm();
}
#else
#define bare busy
#endif

FRAME void apart(void)
{
	static char stack[1 << 16];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
}

/* GCC describes this frame with expressions. */
FRAME void realign(void)
{
	_Alignas(64) volatile char aligned[64];
	volatile char variable[interrupted + 100];

	aligned[0] = variable[0] = 0;
	outer();
	variable[0] = aligned[0];
}

FRAME _Noreturn void finish(void)
{
	outer();
	exit(0);
}

/* The address after its call is not its own. */
FRAME void last(void)
{
	finish();
}

FRAME void astray(void)
{
	void (*volatile nowhere)(void) = NULL;

	signal(SIGSEGV, (void (*)(int))finish);
	nowhere(); /* NOLINT: that is the point */
}

FRAME void recurse(int depth)
{
	volatile char room[FRAME_SIZE];

	room[0] = 0;
	if (depth > 1)
		recurse(depth - 1);
	else
		hot();
	room[1] = room[0];
}

FRAME void deep(void)
{
	recurse(DEPTH);
}

FRAME void large(void)
{
	volatile char room[LARGER_THAN_THE_COPY];

	for (size_t i = 0; i < sizeof(room); i += 1024)
		room[i] = 0;
	outer();
	room[1] = room[0];
}

FRAME void *worker(void *arg)
{
	outer();
	return arg;
}

FRAME void thread(void)
{
	pthread_t t;

	if (!pthread_create(&t, NULL, worker, NULL))
		pthread_join(t, NULL);
}

FRAME void poll_clock(void)
{
	struct timespec now;

	REPEAT_FOR(TICKS)
		for (int i = 0; i < 20000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Every instruction of a prologue, an epilogue and a PLT stub gets its samples. */
FRAME void leaves(void)
{
	REPEAT_FOR(4L * TICKS)
		for (int i = 0; i < 1000; i++)
			free(strdup("some words to measure and to copy"));
}

/* Most of its frame is never touched, so those pages are not in memory. */
FRAME void sparse(void)
{
	volatile char room[LARGER_THAN_THE_COPY / 2];

	room[0] = 0;
	for (int i = 0; i < 4; i++)
		outer();
	room[1] = room[0];
}

#ifdef __GLIBC__
FRAME void fiber(void)
{
	static char stack[1 << 16];
	ucontext_t back, there;

	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	there.uc_link = &back;
	makecontext(&there, outer, 0);
	swapcontext(&back, &there);
}
#else
#define fiber outer
#endif

FRAME void forked(void)
{
	if (fork() > 0)
		wait(NULL);
	else
		outer();
}

FRAME void unlinked(void)
{
	char path[4096] = "";

	if (readlink("/proc/self/exe", path, sizeof(path) - 1) > 0 && !unlink(path))
		outer();
}

#ifdef PLUGIN
void PLUGIN(void)
{
	outer();
}
#endif

#ifdef LOADS_PLUGINS
/* The second is likely to get the addresses of the first. */
FRAME void plugins(void)
{
	static const char *const names[][2] = { { "./first.so", "first" },
						{ "./second.so", "second" } };

	for (size_t i = 0; i < 2; i++) {
		void *library = dlopen(names[i][0], RTLD_NOW);

		if (!library)
			abort();
		((void (*)(void))dlsym(library, names[i][1]))();
		dlclose(library);
	}
}
#else
#define plugins outer
#endif

/* Counts its argument down, in a frame that a frame pointer describes. */
#ifdef __aarch64__
#define COUNTDOWN                                                                          \
	"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x04\x00\xf1\xe1\xff\xff\x54\xfd\x7b\xc1\xa8" \
	"\xc0\x03\x5f\xd6"
#else
#define COUNTDOWN "\x55\x48\x89\xe5\x48\x83\xef\x01\x75\xfa\xc9\xc3"
#endif

/* It leaves perf-PID.map in the current directory. */
FRAME void generated(void)
{
	char *code = mmap(NULL, sizeof(COUNTDOWN), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "perf-%d.map", getpid());
	map = fopen(path, "w");
	if (code == MAP_FAILED || !map)
		abort();
	fprintf(map, "%p %zx countdown\n", (void *)code, sizeof(COUNTDOWN));
	fclose(map);
	memcpy(code, COUNTDOWN, sizeof(COUNTDOWN));
	__builtin___clear_cache(code, code + sizeof(COUNTDOWN));
	REPEAT_FOR(TICKS)
		((void (*)(long))(void *)code)(1000000);
}

int main(int argc, char **argv)
{
#define MODE(name)          \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { MODE(outer),	MODE(sort),    MODE(busy),	MODE(bare),  MODE(apart),
		      MODE(realign),	MODE(last),    MODE(deep),	MODE(large), MODE(thread),
		      MODE(poll_clock), MODE(leaves),  MODE(sparse),	MODE(fiber), MODE(forked),
		      MODE(unlinked),	MODE(plugins), MODE(generated), MODE(astray) };

	for (size_t i = 0; argc == 2 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	}
	return 2;
}
