/*
 * A stack mostly has the outer callers of the one before. Where compilers' usual rules hold, a
 * step depends only on the stack pointer, the frame pointer and two saved words. So a walk that
 * comes to a frame of the last one, and finds all those words unchanged, would go on just as
 * that did. With the like in symbols/stacks.c, this saves a pipeline a sixth of its time.
 */
#pragma once

#include "unwind/frame.h"
#include "unwind/rules.h"

enum { LAST_WALK_MAX = 256 };

struct saved_word {
	uint64_t addr, value;
};

struct walked_frame {
	const struct frame_rules *rules;
	uint64_t sp, fp;
	uint64_t cfa, caller; /* what the step found */
	struct saved_word link, outer_fp;
};

/* All zeroes is empty. Set `len` to 0 whenever an address may have got other rules. */
struct last_walk {
	size_t len;
	struct walked_frame frames[LAST_WALK_MAX]; /* root first */

	/* Of the walk under way. */
	size_t ahead; /* the frames that it may yet come to */
	size_t nfresh;
	struct walked_frame fresh[LAST_WALK_MAX];
};

static inline void last_walk_begin(struct last_walk *w)
{
	w->ahead = w->len;
	w->nfresh = 0;
}

/* If the walk of @f from @here would be that of the first so many `frames`, their number; or 0. */
size_t last_walk_find(struct last_walk *w, const struct frame *f, const struct walked_frame *here);

/* Notes a step, of which the caller has set all but the saved words. */
void last_walk_add(struct last_walk *w, const struct arch *arch, const struct frame *f,
		   const struct walked_frame *step);

/* The walk has reached its root, by the steps that were added and then the first @kept `frames`. */
void last_walk_finish(struct last_walk *w, size_t kept);
