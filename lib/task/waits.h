/* The stage behind pctxsw: what switches say of threads, as records or as totals. */
#pragma once

#include "base/vec.h"
#include "task/schedule.h"

enum waits_mode {
	WAITS_SLICES,  /* add `thread` and `slice` records */
	WAITS_OFF_CPU, /* also replace the samples with waits */
	WAITS_WALL,    /* or have both as one event, in nanoseconds */
	WAITS_SUMMARY, /* pass nothing on, and keep each thread's totals */
};

struct waits_totals {
	VEC(struct thread_life) threads; /* in order of appearance; for WAITS_SUMMARY only */
	bool unsplit; /* a run had no means to tell runnable threads from blocked ones */
};

struct waits;

/* NULL when memory runs out. */
struct waits *waits_new(enum waits_mode mode, struct sink next);
struct sink waits_sink(struct waits *w);

/*
 * Tells @diag what the input left in doubt, and lends *@totals until waits_free().
 * Input without switches is an ERROR_NEGATIVE, except for WAITS_SLICES.
 */
struct error *waits_finish(struct waits *w, const struct diag *diag,
			   const struct waits_totals **totals);

/* Accepts NULL. */
void waits_free(struct waits *w);
