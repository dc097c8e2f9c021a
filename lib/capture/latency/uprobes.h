/* Probes in user code, and the BPF program that reports when a profiled thread hits one. */
#pragma once

#include "capture/tracer/tracer.h"

/* In a probe's cookie: the code there is Go's, which keeps its goroutine in a register. */
#define COOKIE_GO (UINT64_C(1) << 30)

enum { ALL_PROCESSES = 0 };

struct probe_hit {
	uint64_t cookie;
	uint64_t ip, sp;
	uint64_t top; /* the word at `sp`, which means something only at an entry */
	uint64_t goroutine, stack_end; /* or 0 */
};

struct uprobe_list {
	VEC(uint64_t) offsets, cookies;
};

struct uprobes {
	struct tracer tracer;
	int program;
	bool one_by_one; /* the kernel is older than 6.6 */
};

/* For @pids, as tracer_open() takes those. Close `tracer` whatever the outcome. */
struct error *uprobes_open(struct uprobes *u, const pidvec *pids);

/* Puts probes into the file at @path, as @pid or ALL_PROCESSES map it, until the end. */
struct error *uprobes_attach(struct uprobes *u, const char *path, pid_t pid,
			     const struct uprobe_list *list);
