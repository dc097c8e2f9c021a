/* Where a capture looks: which CPUs, processes or cgroup. */
#pragma once

#include "capture/options.h"
#include "capture/proc.h"

typedef VEC(int) cpuvec;

/* Appends the CPUs of a list such as "0-3,8", each once. */
struct error *cpus_parse(const char *text, cpuvec *out);
bool cpus_have(const cpuvec *cpus, int cpu);

struct scope {
	const char *kind; /* as a `run` record has it */
	cpuvec online;
	cpuvec cpus;   /* those to measure on */
	pidvec pids;   /* the processes to attach to */
	size_t named;  /* so many of the first are the user's; the rest are their descendants */
	int cgroup_fd; /* or -1 */
};

/* Call scope_release() whatever the outcome. */
struct error *scope_resolve(struct scope *s, const struct capture_options *opts,
			    const struct diag *diag);
void scope_release(struct scope *s);

/* Were there processes to attach to, and have those that the user named all ended? */
bool scope_has_ended(const struct scope *s);
