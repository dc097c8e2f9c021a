#include "harness/unit.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/dir.h"

enum { EXIT_SKIPPED = 77 };

static struct unit_test *first, **last = &first, *current;
static int number;

void unit_register(struct unit_test *test)
{
	*last = test;
	last = &test->next;
}

void unit_fail(const char *file, int line, const char *fmt, ...)
{
	va_list args;

	printf("# %s:%d: ", file, line);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	_exit(EXIT_FAILURE);
}

void unit_skip(const char *reason)
{
	printf("ok %d - %s # SKIP %s\n", number, current->name, reason);
	_exit(EXIT_SKIPPED);
}

char *unit_shared(const char *name)
{
	char *path = str_printf("%s/%s", str_from(getenv("SHARED")).ptr, name);

	if (!path || access(path, R_OK))
		unit_skip("no shared data");
	return path;
}

static bool run_current(void)
{
	char dir[] = "/tmp/perfpipe-unit-XXXXXX";
	int status = -1;
	pid_t pid = mkdtemp(dir) ? fork() : -1;

	if (!pid) {
		CHECK(!chdir(dir));
		current->run();
		exit(EXIT_SUCCESS);
	}
	if (pid > 0)
		waitpid(pid, &status, 0);
	error_free(dir_remove(dir));
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
		return true;
	printf("%s %d - %s\n", status ? "not ok" : "ok", number, current->name);
	return !status;
}

int main(void)
{
	const char *only = getenv("ONLY");
	bool ok = true;

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (current = first; current; current = current->next) {
		if (only && !strstr(current->name, only))
			continue;
		number++;
		ok &= run_current();
	}
	printf("1..%d\n", number);
	return !ok;
}
