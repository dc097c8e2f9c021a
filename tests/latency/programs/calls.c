/* Functions that are called, and left, in known ways. usage: calls SCENE */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Being weak, it is neither inlined nor reasoned about. */
#define FUNCTION __attribute__((weak, noinline))

int in_library(int n);

static volatile int sink;
static jmp_buf escape;

FUNCTION void ask_database(void)
{
	sink += usleep(30000);
}

/* Every tenth is slow. */
FUNCTION int handle(int request)
{
	if (request % 10 == 9)
		ask_database();
	return sink + request;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FUNCTION void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		usleep(5000);
	sink++;
}

FUNCTION int may_escape(int n)
{
	if (n % 4 == 0)
		longjmp(escape, 1);
	return n;
}

/* Has no return instruction of its own. */
FUNCTION int jump_away(int us)
{
	return usleep((useconds_t)us);
}

FUNCTION int jump_nearby(int us)
{
	return jump_away(us + 1);
}

/* Its loop starts at its first instruction. */
__asm__(".text\n.type count_down, @function\n"
	"count_down: dec %edi\njg count_down\nret\n.size count_down, . - count_down");
void count_down(int n);

static void *serve(void *unused)
{
	for (int i = 0; i < 5; i++)
		sink += handle(i);
	return unused;
}

static void in_family(void)
{
	pthread_t thread;
	pid_t child = fork();

	if (child < 0 || pthread_create(&thread, NULL, serve, NULL))
		_exit(1);
	serve(NULL);
	sink += in_library(1);
	pthread_join(thread, NULL);
	if (child)
		waitpid(child, NULL, 0);
}

static void with_escapes(void)
{
	for (volatile int i = 0; i < 20; i++)
		if (!setjmp(escape))
			sink += may_escape(i);
}

static void through_pointer(void)
{
	int (*volatile function)(int) = jump_away;

	do
		sink += function(1000);
	while (access("stop", F_OK));
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	for (int i = 0; i < 20 && !strcmp(scene, "requests"); i++)
		sink += handle(i);
	for (int i = 0; i < 3 && !strcmp(scene, "shapes"); i++) {
		recurse(4);
		sink += jump_nearby(2000);
		count_down(7);
	}
	while (!strcmp(scene, "each-line") && getchar() == '\n')
		sink += handle(0) + in_library(0);
	for (int i = 0; i < 10000 && !strcmp(scene, "busy"); i++)
		sink += in_library(i);
	if (!strcmp(scene, "family"))
		in_family();
	if (!strcmp(scene, "escapes"))
		with_escapes();
	if (!strcmp(scene, "pointer"))
		through_pointer();
	return 0;
}
