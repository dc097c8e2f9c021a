/* The frames that watchers have found, until the capture reaches their samples. */
#pragma once

#include "base/vec.h"
#include "stream/record.h"

struct found_stack {
	uint64_t time;
	int64_t tid;
	uint64_t mark;		  /* the runtime's */
	bool apart, inexact, cut; /* the first: they do not go with the sample's native frames */
	size_t depth;
	uint64_t words[]; /* so many addresses, root first, and as many anchors */
};

/* All zeroes is an empty set. The runtime locks it. */
struct found_stacks {
	VEC(struct found_stack *) waiting;
	struct found_stack *lent;
};

/* To fill in, and to free(). NULL when memory runs out. */
static inline struct found_stack *found_stack_new(size_t depth)
{
	struct found_stack *found = calloc(1, sizeof(*found) + 2 * depth * sizeof(*found->words));

	if (found)
		found->depth = depth;
	return found;
}

/* Takes over @found, which is for @sample, even on failure. NULL stands for a lack of memory. */
struct error *found_stacks_add(struct found_stacks *f, const struct record *sample,
			       struct found_stack *found);

/* Lends the one for @sample until the next call, or gives NULL. It drops all that are older. */
const struct found_stack *found_stacks_take(struct found_stacks *f, const struct record *sample);

void found_stacks_release(struct found_stacks *f);

/* Gives @sample the frames of @runtime, which it borrows. */
void found_stack_apply(const struct found_stack *found, const char *runtime, struct record *sample);
