/* The runs of the base and of the target that are compared with each other. */
#pragma once

#include "model/callpaths.h"

/* One benchmark, or one configuration of tests. */
struct match {
	const struct config *config[SIDES]; /* NULL on a side that lacks it */
	struct str label;
	runvec tested[SIDES]; /* all that have tests, however they ended */

	/*
	 * Batch by batch. Cut and failed ones only if there are no better, and if they
	 * are paired, only those that have a partner.
	 */
	runvec runs[SIDES];
	bool paired;		/* the nth repetitions of the two sides were made together */
	struct str cpus[SIDES]; /* two that differ; else empty */
};

/* Gives @match each side's @runs, or NULL. Without @by_role, any runs of one batch may pair. */
struct error *match_take(struct match *match, const runvec *const runs[SIDES], bool by_role);

void match_release(struct match *match);

static inline bool match_is_whole(const struct match *match)
{
	return match->config[SIDE_BASE] && match->config[SIDE_TARGET];
}

/* The threshold of the rule that stopped its pairs, or NAN. */
double match_until(const struct match *match);

/* A harness may give several runs in one repetition. This is the index after that at @start. */
size_t repetition_end(const runvec *runs, size_t start);

/* What to call the @benchmark of @config. NULL as its ptr when memory runs out. */
struct str benchmark_label(struct arena *arena, const struct config *config, struct str benchmark);
