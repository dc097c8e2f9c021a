/* Events that the machine lacks or had no counter for, and what the user is told of them. */
#pragma once

#include "capture/probe.h"

/* Once all are opened: remarks on those refused, or an error if nothing is left to sample. */
struct error *uncounted_tell_refused(const probevec *probes, const struct diag *diag);

/* Once they are read: remarks on those that never got a counter, with the remedy. */
void uncounted_tell_starved(const probevec *probes, const struct diag *diag);

/* The `reason` of a count that has no value, or NULL. */
const char *uncounted_reason(const struct probe *p, bool was_enabled);
