/*
 * Who ran on each CPU, and what code each process had, at any time of a run.
 * Slices spill to a file; address spaces stay in memory.
 */
#pragma once

#include "pt/track.h"
#include "task/space.h"

/* A stretch of a track in which neither the thread nor its code changes. */
struct context {
	uint64_t from;	     /* it is the best guess for the trace from this time on */
	uint64_t start, end; /* what the side band vouches for */
	int64_t pid, tid;    /* NO_ID if the CPU is idle, or nobody is known to be on it */
	const struct space *user, *kernel;
};

typedef VEC(struct context) context_list;

static inline const struct mapping *context_find(const struct context *c, uint64_t addr)
{
	const struct mapping *map = space_find(c->user, addr);

	return map ? map : space_find(c->kernel, addr);
}

static inline bool context_is_kernel(const struct context *c, uint64_t addr)
{
	return addr >> 63 || (c->kernel && space_find(c->kernel, addr));
}

struct task_history;

/* NULL when memory runs out. */
struct task_history *history_new(struct spill_file *spill);
void history_free(struct task_history *h);

/* Takes every record of one run. Until history_start(), only the present is kept. */
struct error *history_apply(struct task_history *h, const struct record *rec);
void history_start(struct task_history *h);
struct error *history_finish(struct task_history *h);

/*
 * Fills @out with the contexts of @track from the time @from to @until: at least
 * one, in order. A @from of 0 means that the trace has no time. For one track,
 * @from may not decrease. The spaces last as long as @h.
 */
struct error *history_contexts(struct task_history *h, const struct track *track, uint64_t from,
			       uint64_t until, context_list *out);
