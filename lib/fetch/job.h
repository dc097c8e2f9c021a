/* One run of pfetch: its recipe, and a locked directory that is its own to work in. */
#pragma once

#include "fetch/fetch.h"
#include "fetch/recipe.h"

struct job {
	const struct fetch_options *options;
	const struct diag *diag;
	struct recipe recipe;

	/* From job_enter(). */
	const char *dir;
	const char *scratch; /* new, so that what a killed run left running cannot disturb it */
	int lock;

	struct arena arena;
	bool out_of_memory;
};

/* Call job_finish() whatever the outcome. */
struct error *job_start(struct job *job, const struct fetch_options *options,
			const struct diag *diag, const char *tool, const char *channel);

/* Makes @dir, locks it, and clears away what earlier runs left unfinished. */
struct error *job_enter(struct job *job, const char *dir);

/* Removes the scratch directory, releases all, and returns the gravest error, @err included. */
struct error *job_finish(struct job *job, struct error *err);

/*
 * A string that lasts as long as the job. Once memory has run out, this and every later one is
 * empty, which names no file; job_finish() then reports it.
 */
PRINTF(2, 3) const char *job_printf(struct job *job, const char *fmt, ...);

/* @path with the home directory for a leading "~/". */
const char *job_expand_home(struct job *job, struct str path);

/* Makes the directory *@path if need be, and replaces *@path with its absolute, real name. */
struct error *job_make_real(struct job *job, const char **path);

/* Makes a new directory whose path is @stem and some more letters. */
struct error *job_make_unique(struct job *job, const char *stem, const char **path);

/* Removes each entry of @dir whose name starts with @prefix and not with @spare, if not NULL. */
struct error *job_clear(struct job *job, const char *dir, const char *prefix, const char *spare);
