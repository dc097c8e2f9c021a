/* The git repository of a store, to be read without a checkout. presult-store(5) describes it. */
#pragma once

#include "base/arena.h"
#include "base/git.h"

#define BLOB_MAX (2 * GIB)

/* It must not move while it is open. */
struct repo {
	const char *path; /* as the user gave it; borrowed */
	struct git git;

	/* Private. */
	const char *env[7];
	char *ceiling, *unbundled;
	struct child cat; /* started on the first repo_read_blob() */
	struct buf reply;
};

/*
 * Git will not look above @path, so a directory inside another repository is not taken
 * for that one. A bundle is cloned to a scratch directory. Close @repo whatever the outcome.
 */
struct error *repo_open(struct repo *repo, const char *path);
void repo_close(struct repo *repo);

/* From now on, commits and tags are presult's. For when git has no name for the user. */
void repo_stand_in(struct repo *repo);

/* Sets *@id to the object that @rev names, in @arena, or to NULL if there is none. */
struct error *repo_lookup(struct repo *repo, const char *rev, struct arena *arena, const char **id);

struct tree_entry {
	const char *mode, *id, *path;
};

typedef VEC(struct tree_entry) tree_listing;

/* Appends all that is in @commit but directories. The strings live in @arena. */
struct error *repo_list(struct repo *repo, const char *commit, struct arena *arena,
			tree_listing *out);

/* Appends the blob @id to @out. */
struct error *repo_read_blob(struct repo *repo, const char *id, struct buf *out);
