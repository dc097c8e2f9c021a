/* The frames that watchers have found, until the capture reaches their samples. */
#pragma once

#include "base/vec.h"
#include "stream/record.h"

struct finding {
	uint64_t time;
	int64_t tid;
	uint64_t mark;		  /* the runtime's */
	bool apart, inexact, cut; /* the first: they do not go with the sample's native frames */
	size_t depth;
	uint64_t words[]; /* so many addresses, root first, and as many anchors */
};

/* All zeroes is an empty set. The runtime locks it. */
struct findings {
	VEC(struct finding *) waiting;
	struct finding *lent;
};

/* A new one for @sample, to fill in. NULL when memory runs out. */
struct finding *findings_add(struct findings *f, const struct record *sample, size_t depth);

/* Lends the one for @sample until the next call, or gives NULL. It drops all that are older. */
const struct finding *findings_take(struct findings *f, const struct record *sample);

void findings_release(struct findings *f);

/* Gives @sample the frames of @runtime, which it borrows. */
void finding_apply(const struct finding *found, const char *runtime, struct record *sample);
