/* Naming what was tested: the REV of REPO::REV, resulttool's flags, and a branch's history. */
#pragma once

#include "store/tags.h"

/* A store that is open for reading. It must not move. Threads may share it. */
struct store {
	struct repo repo;
	struct store_tags tags; /* sorted */
};

/* Close @s whatever the outcome. */
struct error *store_open(struct store *s, const char *path);
void store_close(struct store *s);

/*
 * Appends the tags that @rev stands for, which is a tag, BRANCH/COUNT-gCOMMIT, a
 * branch, a commit count, a commit, or what the current directory's repository calls
 * a commit. A tag that is not ours has NULL for its tested branch and commit.
 */
struct error *revs_find(struct store *s, const char *rev, const struct diag *diag, tag_list *found);

/* "master", as for resulttool; failing that "main", or the branch of the last tag. */
const char *revs_default_branch(const struct store *s);

/* The first of each pair is the base, and the second the target. Any may be NULL. */
struct revs_request {
	const char *branch, *branch2;
	const char *commit, *commit2;
	const char *count, *count2;
};

/*
 * By default the target is the last revision of the main branch, and the base the one
 * before it. If @base is NULL, the target is what the first of each pair names.
 */
struct error *revs_choose(struct store *s, const struct revs_request *request, tag_list *base,
			  tag_list *target);

/* A stretch of the branch that the tag `last` is on. */
struct revs_range {
	const struct store_tag *first; /* or NULL, for the start of the branch */
	const struct store_tag *last;
	bool without_last;
	size_t most; /* of the revisions, counted from the end */
};

/*
 * Appends the tags of those revisions, the oldest first and those of one together.
 * Revisions that a rewrite of the branch has left behind are not among them.
 */
struct error *revs_list(const struct store *s, struct revs_range range, tag_list *found);
