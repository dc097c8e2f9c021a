/* The git repository of a store, to be read without a checkout. presult-store(5) describes it. */
#pragma once

#include "base/arena.h"
#include "base/git.h"

/* It must not move while it is open. */
struct repo {
	const char *path; /* as the user gave it; borrowed */
	struct git git;

	/* Private. */
	const char *env[7];
	char *ceiling, *unbundled;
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
struct error *repo_lookup(const struct repo *repo, const char *rev, struct arena *arena,
			  const char **id);

/* The same for a commit of the current directory's repository, if there is one. */
struct error *project_lookup(const char *rev, struct arena *arena, const char **id);
