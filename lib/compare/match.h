/* Which runs of the base go with which of the target. */
#pragma once

#include "model/callpaths.h"

/* One configuration. */
struct match {
	const struct config *config[SIDES]; /* NULL on a side that lacks it */
	runvec runs[SIDES];		    /* cut and failed ones only if there are no better */
	runvec tested[SIDES];		    /* all that have tests, however they ended */
	bool paired;			    /* the runs at equal places were made as a pair */
	struct str cpus[SIDES];		    /* two that differ; else empty */
};

#define NO_PLACE SIZE_MAX

/* All zeroes is empty. */
struct matches {
	struct measured *side[SIDES];
	VEC(struct match) all;
	size_t *of_config[SIDES]; /* by a configuration's index, that of its match */
	size_t *place[SIDES];	  /* by a run's index, where its match has it, or NO_PLACE */
};

/* With @any_config, runs of one name match even if their config.* differs. */
struct error *matches_find(struct matches *m, struct measured *base, struct measured *target,
			   bool any_config);

static inline struct match *match_of(const struct matches *m, enum side side,
				     const struct config *config)
{
	return &m->all.items[m->of_config[side][config->index]];
}

static inline bool match_is_whole(const struct match *match)
{
	return match->config[SIDE_BASE] && match->config[SIDE_TARGET];
}

static inline struct str match_label(const struct match *match)
{
	return match->config[match->config[SIDE_TARGET] ? SIDE_TARGET : SIDE_BASE]->label;
}

void matches_release(struct matches *m);
