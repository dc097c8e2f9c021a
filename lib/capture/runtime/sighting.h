/* A sample that has just been taken, and the thread that it is of. */
#pragma once

#include "capture/runtime/remote.h"

struct sighting {
	const struct record *sample; /* it has a copy of the stack */
	struct remote_pages *pages;  /* for reading the process; it holds stale ones */
	bool prompt;		     /* the thread has had no time to go on */
	bool timed;		     /* the event measures time: any moment is as good */
};

/*
 * Is the thread's stack, up to the address @end, still as the sample has it? Then
 * whatever was read of it meanwhile was on the stack together with the sample's frames.
 */
bool sighting_is_unchanged(const struct sighting *s, uint64_t end);
