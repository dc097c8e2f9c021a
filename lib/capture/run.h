/* One run of a capture: the loop that goes on until the workload, the time or the user ends it. */
#pragma once

#include "capture/session.h"

/*
 * Writes all but the `end` record. Say in @run which it is, and zero the rest. If the
 * command cannot be run, that is an error, and its status is in the outcome. So is a hang.
 */
struct error *run_measured(struct session *s, struct run_status *run);

/* The same for a command such as a warm-up, of which nothing is written. */
struct error *run_unmeasured(struct session *s, struct run_status *run);
