/* A live capture: all its runs, written as one stream. */
#pragma once

#include "capture/capture-output.h"
#include "capture/session.h"

struct capture_setup {
	const struct launcher *launcher; /* needed if there is a command */
	struct capture_output output;

	/* A signalfd that does not block. A signal on it ends the capture cleanly. */
	int signal_fd;
	const struct diag *diag;
};

/*
 * Does the runs. One that cannot be done is written as failed, and is an error too.
 * *@status is what to exit with. Call capture_close() on @s whatever the outcome.
 * The caller ignores SIGPIPE and SIGXFSZ.
 */
struct error *capture_run(struct session *s, const struct capture_options *opts,
			  const struct capture_setup *setup, int *status);

/* Closes the writer, waits for its reader, and completes the cache. */
struct error *capture_close(struct session *s);
