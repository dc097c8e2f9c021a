/* CPU time that a capture could not sample. It is shown as if it had been, in a row of its own. */
#pragma once

#include "stream/record.h"

#define UNSAMPLED_NAME "[unsampled]"

enum unsampled_cause {
	UNSAMPLED_SHORT,
	UNSAMPLED_KERNEL,
	UNSAMPLED_SETUID,
	UNSAMPLED_EXIT,
	UNSAMPLED_LOST,
	UNSAMPLED_OTHER, /* of a later release */
	UNSAMPLED_CAUSES,
};

enum unsampled_cause unsampled_cause(const struct record *unsampled);

/* What to do about it; NULL if nothing can be. */
const char *unsampled_remedy(enum unsampled_cause cause);

/* The sample that stands in for @unsampled, and borrows from it. Its command is its library. */
void unsampled_to_sample(const struct record *unsampled, struct record *sample);
