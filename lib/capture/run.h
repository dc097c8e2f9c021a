/* One run of a capture: the loop that goes on until the workload, the time or the user ends it. */
#pragma once

#include "capture/session.h"

/*
 * Writes all but the `end` record. Set the command and `rep` of @run, and zero the rest.
 * If the command cannot be run, that is an error, and its status is in the outcome.
 */
struct error *run_measured(struct session *s, struct run_status *run);

/* Runs a command, such as a warm-up, and writes nothing. */
struct error *run_unmeasured(struct session *s, enum command command, struct run_status *run);
