/* Naming what was tested: the REV of REPO::REV, and resulttool's flags. */
#pragma once

#include "store/tags.h"

/*
 * Appends to @found the tags that @rev stands for, which is a tag, BRANCH/COUNT-gCOMMIT,
 * a branch, a commit count, a commit, or what the current directory's repository calls
 * a commit. Of a tag that is not ours, only the name and the target are set.
 */
struct error *revs_find(struct repo *repo, const char *rev, const struct diag *diag,
			struct store_tags *found);

/* The first of each pair is the base, and the second the target. Any may be NULL. */
struct revs_request {
	const char *branch, *branch2;
	const char *commit, *commit2;
	const char *count, *count2;
};

/*
 * Sets @base and @target to sources (REPO::REV), to free() whatever the outcome. By default
 * the target is the revision with the highest commit count, and the base is the one before
 * it. If @base is NULL, the target is what the first of each pair names.
 */
struct error *revs_resolve(const char *path, const struct revs_request *request, char **base,
			   char **target);
