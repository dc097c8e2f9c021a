/* What a SOURCE on a command line stands for: a path, or revisions in a store. */
#pragma once

#include "store/revs.h"

/* Whichever function opens one, close it whatever the outcome. All zeroes is a closed one. */
struct source {
	const char *name;    /* for messages */
	const char *path;    /* of a file or a directory, or "-"; NULL if it is in a store */
	struct store *store; /* or NULL */
	tag_list tags;	     /* what to read there, in order */

	/* Private. */
	bool owns_store;
	struct arena arena;
};

struct error *source_open(struct source *s, const char *spec, const struct diag *diag);

/* The same as REPO::REV. */
struct error *source_open_rev(struct source *s, const char *repo, const char *rev,
			      const struct diag *diag);

/* As revs_choose() finds them. @base may be NULL; if it is not, close it first. */
struct error *source_open_chosen(struct source *base, struct source *target, const char *repo,
				 const struct revs_request *request);

/*
 * Many revisions, the oldest first. REPO::REV is all of its branch up to REV, and
 * REPO::FROM..TO has both ends; either may be left out. REPO alone is its main branch.
 */
struct error *source_open_history(struct source *s, const char *spec, const struct diag *diag);

/*
 * Up to @count revisions that come just before @of on its branch, the oldest first.
 * There are no tags if it is in no store, or is the first. Close @s before @of.
 */
struct error *source_open_earlier(struct source *s, const struct source *of, size_t count);

void source_close(struct source *s);
