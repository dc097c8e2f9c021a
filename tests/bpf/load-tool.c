/*
 * load-tool STEP...: loads and runs BPF programs, one at a time.
 *
 *	load OBJECT	loads its program, and prints the ID
 *	replace OBJECT	the same, over the addresses of the program before
 *	attach		attaches it to what its section names
 *	run MS		runs it by BPF_PROG_TEST_RUN, for so much CPU time
 *	sleep MS
 *	wait FILE	sleeps until FILE exists
 *	unload
 *	repeat N	does the steps that follow N times, up to `end` if there is one
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"
#include "harness/work-clock.h"

enum { POLL_MS = 10, REPLACE_ATTEMPTS = 100, WAIT_ATTEMPTS = 30000, RUNS_PER_CALL = 1000 };

/* The status when the kernel will not have the program, which makes tests skip. */
enum { EXIT_REFUSED = 77 };

struct program {
	struct bpf_object *object;
	struct bpf_program *handle;
	struct bpf_link *link;
	uint32_t id, len;
	uint64_t addr;
};

static void sleep_ms(long ms)
{
	usleep((useconds_t)ms * 1000);
}

static void load(struct program *p, const char *path)
{
	struct bpf_prog_info info;
	uint32_t size = sizeof(info);

	p->object = bpf_object__open(path);
	if (!p->object)
		err(1, "%s", path);
	if (bpf_object__load(p->object))
		err(EXIT_REFUSED, "%s", path);
	p->handle = bpf_object__next_program(p->object, NULL);
	memset(&info, 0, sizeof(info));
	info.nr_jited_ksyms = info.nr_jited_func_lens = 1;
	info.jited_ksyms = (uintptr_t)&p->addr;
	info.jited_func_lens = (uintptr_t)&p->len;
	if (bpf_obj_get_info_by_fd(bpf_program__fd(p->handle), &info, &size))
		err(1, "%s: info", path);
	p->id = info.id;
}

static void unload(struct program *p)
{
	bpf_link__destroy(p->link);
	bpf_object__close(p->object);
	p->link = NULL;
	p->object = NULL;
}

/* The kernel frees code a grace period after it is unloaded, and pads its start at random. */
static void replace(struct program *p, const char *path)
{
	const struct program old = *p;

	for (int i = 0; i < REPLACE_ATTEMPTS; i++) {
		unload(p);
		sleep_ms(5L * POLL_MS);
		load(p, path);
		if (MAX(p->addr, old.addr) - MIN(p->addr, old.addr) < old.len / 4)
			return;
	}
	errx(EXIT_REFUSED, "%s never got the old address", path);
}

static void attach(struct program *p)
{
	p->link = bpf_program__attach(p->handle);
	if (!p->link)
		err(EXIT_REFUSED, "attach");
}

static void run(const struct program *p, long ms)
{
	long long end = worked_us() + ms * 1000;
	char packet[64] = { 0 };
	struct bpf_test_run_opts opts;

	memset(&opts, 0, sizeof(opts));
	opts.sz = sizeof(opts);
	opts.data_in = packet;
	opts.data_size_in = sizeof(packet);
	opts.repeat = RUNS_PER_CALL;
	while (worked_us() < end)
		if (bpf_prog_test_run_opts(bpf_program__fd(p->handle), &opts))
			err(1, "BPF_PROG_TEST_RUN");
}

static void wait_for(const char *path)
{
	for (int i = 0; access(path, F_OK); i++) {
		if (i == WAIT_ATTEMPTS)
			errx(1, "%s never came", path);
		sleep_ms(POLL_MS);
	}
}

static void step_with_operand(struct program *p, const char *step, const char *operand)
{
	if (!operand)
		errx(1, "%s: no operand", step);
	if (!strcmp(step, "load") || !strcmp(step, "replace")) {
		(*step == 'l' ? load : replace)(p, operand);
		printf("%u\n", p->id);
	} else if (!strcmp(step, "run")) {
		run(p, strtol(operand, NULL, 10));
	} else if (!strcmp(step, "sleep")) {
		sleep_ms(strtol(operand, NULL, 10));
	} else if (!strcmp(step, "wait")) {
		wait_for(operand);
	} else {
		errx(1, "%s: no such step", step);
	}
}

/* Returns where it stopped. */
static char **do_steps(struct program *p, char **steps)
{
	while (*steps && strcmp(*steps, "end")) {
		const char *step = *steps++;

		if (!strcmp(step, "unload")) {
			unload(p);
		} else if (!strcmp(step, "attach")) {
			attach(p);
		} else if (!strcmp(step, "repeat") && *steps) {
			char **body = steps + 1;

			for (long n = strtol(*steps, NULL, 10); n > 0; n--)
				steps = do_steps(p, body);
		} else {
			step_with_operand(p, step, *steps++);
		}
	}
	return *steps ? steps + 1 : steps;
}

int main(int argc UNUSED, char **argv)
{
	struct program p = { 0 };

	setlinebuf(stdout);
	do_steps(&p, argv + 1);

	/* What is still loaded goes with the process. */
	_exit(0);
}
