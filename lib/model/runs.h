/* The runs of a source: what each was, and how it ended. */
#pragma once

#include "model/tests.h"

/* What runs pair on: a name and the config.* fields. */
struct config {
	struct str key;	  /* equal in any source, if the runs pair */
	struct str label; /* "NAME KEY=VALUE...", in the order of the keys */
	struct str name;
	uint32_t index; /* small and dense */
};

enum role { ROLE_NONE, ROLE_BASE, ROLE_TARGET };

enum ending {
	ENDING_CUT,
	ENDING_WHOLE,
	ENDING_FAILED,
};

/* The part of a stack's samples that fell in one run. */
struct run_tally {
	uint32_t stack;
	uint64_t samples, period;
};

struct run {
	const struct config *config;
	struct str id; /* what its file called it, or else its name */
	struct str source, series, host, cpu, command;
	struct str failure; /* what went wrong, in words */
	enum role role;
	enum ending ending;
	uint64_t rep, lost, throttled;
	uint32_t index;
	VEC(struct run_tally) tallies; /* the profile fills these, if it is asked to */
	struct tests tests;
};

typedef VEC(struct run *) runvec;

/* All zeroes is empty. */
struct runs {
	runvec all;
	struct strmap configs, strings;
	struct buf scratch;
};

/* The value of config.@key, with a NUL after it; empty if there is none. */
struct str config_setting(const struct config *config, const char *key);

enum role role_of(const struct record *run);

/* Adds a run, which counts as cut until run_end(). It lasts as long as @runs. */
struct error *runs_add(struct runs *runs, const struct record *rec, struct run **out);
struct error *run_end(struct runs *runs, struct run *run, const struct record *end);

static inline const struct config *runs_config(const struct runs *runs, size_t index)
{
	return strmap_at(&runs->configs, index)->ptr;
}

/* NULL if no run has that key. */
const struct config *runs_find_config(const struct runs *runs, struct str key);

void runs_release(struct runs *runs);
