/* Which benchmark of the base goes with which of the target. */
#pragma once

#include "compare/match.h"

/* All zeroes is empty. */
struct matches {
	struct measured *side[SIDES];
	VEC(struct match) all;

	/* Private. */
	struct str suffix[SIDES];
	struct buf key;
};

/*
 * With @any_config, runs of one name match even if their config.* differs. Labels
 * may be made in @arena.
 */
struct error *matches_find(struct matches *m, struct measured *const side[SIDES], bool any_config,
			   struct arena *arena);

void matches_release(struct matches *m);
