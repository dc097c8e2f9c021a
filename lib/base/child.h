/* Other programs, found on PATH and run without a shell. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

enum child_io {
	CHILD_NULL,
	CHILD_INHERIT,
	CHILD_PIPE,
	CHILD_STDERR, /* our standard error, which keeps our standard output for data */
};

struct child {
	/* The caller sets these, and zeroes the rest. */
	const char *const *argv;
	const char *const *env; /* changes: "NAME=value" sets, "NAME" removes; or NULL */
	const char *dir;	/* or NULL */
	enum child_io in, out, err;
	bool detached; /* in a session of its own, where a signal to our group cannot reach it */

	/* From child_start(). */
	pid_t pid;
	int fd[3]; /* our end of each pipe, or -1 */
};

struct error *child_start(struct child *c);

/* Writes to the child's input. If it has gone, that is an error with EPIPE, not a signal. */
struct error *child_write(struct child *c, struct str data);

/* Closes the pipes and waits. *@status is the exit status, or 128 plus the signal. */
struct error *child_wait(struct child *c, int *status);

/* Starts @c, feeds it @input, appends what it prints to @out and @err if given, and waits. */
struct error *child_run(struct child *c, struct str input, struct buf *out, struct buf *err,
			int *status);
