/* Which two tested revisions of a store to compare, by resulttool's flags. */
#pragma once

#include "base/error.h"

/* The first of each pair is the base, and the second the target. Any may be NULL. */
struct revs_request {
	const char *branch, *branch2;
	const char *commit, *commit2;
	const char *count, *count2;
};

/*
 * Sets @base and @target to sources (REPO::REV), to free(). By default the target is
 * the revision with the highest commit count, and the base is the one before it.
 */
struct error *revs_resolve(const char *repo, const struct revs_request *request, char **base,
			   char **target);
