/*
 * Starts workloads and measures them, from a small process of its own: a child
 * inherits its parent's peak memory use, limits and signal mask, and a capture
 * has none that a workload should see.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct launcher {
	pid_t pid; /* 0 if there is none */
	int fd;	   /* can be read when the workload has ended */
};

/* Times are in nanoseconds, and include the children that were waited for. */
struct workload_exit {
	int status, signal;
	uint64_t wall, user, system, max_rss_bytes;
	uint64_t queued; /* how long its first thread waited for a CPU */
};

struct workload_spec {
	const char *const *argv;
	const char *const *settings; /* NAME=VALUE, for its environment; may be NULL */
	int input, output;	     /* or -1 for the launcher's */
};

/* One at a time. */
struct workload {
	const struct launcher *launcher;
	pid_t pid; /* 0 once it has been waited for */
	int gate;
	uint64_t began, user_before, system_before, queued_before;
};

/*
 * Call this first of all, while the process is small and has one thread. With
 * @divert_stdout, workloads print to standard error.
 */
struct error *launcher_start(struct launcher *l, bool divert_stdout);

/* Harmless on all zeroes. */
void launcher_stop(struct launcher *l);

/* Makes a process that waits to be released. workload_wait() must follow. */
struct error *workload_spawn(struct workload *w, const struct launcher *l,
			     const struct workload_spec *spec);

struct error *workload_release(struct workload *w);

/* Waits for the exec, and returns 0 or the errno with which it failed. */
int workload_exec_error(struct workload *w);

/* One that was never released ends without running anything. */
struct error *workload_wait(struct workload *w, struct workload_exit *out);
