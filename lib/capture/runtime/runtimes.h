/* Follows the processes of a run, and hands each to the runtimes that it turns out to have. */
#pragma once

#include "base/idmap.h"
#include "capture/event-fds.h"
#include "capture/options.h"
#include "capture/rings.h"
#include "capture/runtime/runtime.h"

/* All zeroes is one that may be released. */
struct runtimes {
	struct runtime_context context;
	bool passive; /* only those that are */
	struct idmap processes;
};

/* For a workload that will be measured. What @spec gains is in @arena. */
struct error *runtimes_prepare(const struct capture_options *opts, struct workload_spec *spec,
			       struct arena *arena);

/* @rings and @fds need not be open yet, and must last until runtimes_release(). */
struct error *runtimes_init(struct runtimes *r, const struct capture_options *opts,
			    struct rings *rings, struct event_fds *fds, struct sink out,
			    const struct diag *diag);
void runtimes_release(struct runtimes *r);

/* Call this before each reading of the rings. */
struct error *runtimes_next_turn(struct runtimes *r);

/* Takes every record before it is written, and first writes the `jit` records that it may need. */
struct error *runtimes_apply(struct runtimes *r, struct record *rec);
