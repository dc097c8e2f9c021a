/*
 * How far a long job has got, on a terminal. It goes by our CPU time: a short job
 * shows nothing, nor does one that mostly waits for a pager.
 */
#pragma once

#include "base/error.h"

/* The caller sets the first three members, and zeroes the rest. */
struct progress {
	const struct diag *diag;
	const char *doing; /* such as "importing" */
	uint64_t total;	   /* in bytes; 0 if it is not known */

	uint64_t done, shown_at;
};

/* On a terminal this takes a system call, so call it for large pieces. */
void progress_add(struct progress *p, uint64_t bytes);

/* Clears the line. */
void progress_end(const struct progress *p);
