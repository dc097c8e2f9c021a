/*
 * The runs of a capture, in their order: warm-ups, then rounds in which each variant
 * has one run or one pair.
 *
 * A run's `end` is flushed together with the next one's `run`. So whenever the capture
 * is killed, its stream ends within a run, and any reader takes it for a cut.
 */
#pragma once

#include "capture/session.h"

/*
 * Does the runs until one fails. One that cannot be done is written as failed and is
 * an error too; but with @spare_file, nothing is written unless something was measured.
 * *@status is what to exit with.
 */
struct error *series_run(struct session *s, bool spare_file, int *status);

/* In place of all that: so that what follows in the pipe cannot take silence for success. */
struct error *series_write_failure(struct session *s, const char *reason);
