/* What to give up when the kernel refuses an event. It tells only an errno, which has many causes.
 */
#pragma once

#include "capture/probe.h"

/* Asks for less after the kernel has said @errnum. False if there is nothing to give up. */
bool probe_relax(struct probe *p, int errnum);

/* Does @errnum, for @p outside any group, mean that this machine lacks the event? */
bool probe_is_unsupported(const struct probe *p, int errnum);
