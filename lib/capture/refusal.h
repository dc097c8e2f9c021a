/* Why perf_event_open failed, in words that lead to the remedy. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct refusal {
	int errnum;
	const char *event; /* NULL if it is one that every kernel has */
	pid_t pid;	   /* the process that was attached to, or 0 */
	bool whole_cpus, in_kernel, sampled;
	bool unsupported; /* this machine lacks the event, whoever asks */

	/* From refusal_survey(). */
	int64_t paranoid;
	bool seccomp, privileged, foreign;
};

/* Fills in the state of the machine and of this process. */
void refusal_survey(struct refusal *r);

RETURNS_ERROR struct error *refusal_explain(const struct refusal *r);

/* May this process sample the kernel? */
bool may_watch_kernel(void);

/* Has this process the capability @number, such as CAP_IPC_LOCK? */
bool have_capability(unsigned number);
