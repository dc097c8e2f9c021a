/* Cuts tracks at PSBs into stretches, and hands them out in the order in which they begin. */
#pragma once

#include "base/progress.h"
#include "pt/walk.h"

/* Between two PSBs; the CPU can be set to leave about half of this. */
#define PSB_DISTANCE_MAX (128 * MIB)

struct plan {
	/* The caller sets these, and zeroes the rest. */
	const struct spill_file *spill;
	const struct trace_setup *setup;
	struct task_history *history;
	size_t size;		  /* a stretch ends at the first PSB after so many bytes */
	struct progress progress; /* of the bytes that are handed out; plan_add() sets the total */

	VEC(struct plan_cursor) cursors; /* a heap, of those that are not at their end */
	struct buf scratch;
};

/* @track must outlive the plan. *@usable is false if it has no PSB at all. */
struct error *plan_add(struct plan *p, const struct track *track, bool *usable);

/* What a stretch is to the others. Times are 0 in a trace that has none. */
struct placement {
	const struct track *track;  /* NULL after the last stretch */
	uint64_t start, next_start; /* its time, and that of the next of its track or UINT64_MAX */
};

/* Refills @stretch. */
struct error *plan_next(struct plan *p, struct stretch *stretch, struct placement *place);

void plan_release(struct plan *p);
