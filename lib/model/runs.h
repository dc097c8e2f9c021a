/* The runs of a source: what each was, and how it ended. */
#pragma once

#include "model/tests.h"

enum role { ROLE_NONE, ROLE_BASE, ROLE_TARGET, ROLES };

typedef VEC(struct run *) runvec;

/* What runs pair on: a name and the config.* fields. */
struct config {
	struct str key;	  /* equal in any source, if the runs pair */
	struct str label; /* "NAME KEY=VALUE...", in the order of the keys */
	struct str name;
	uint32_t index; /* small and dense */
	runvec runs;
	VEC(struct series *) series; /* the metrics fill this */
	bool commands_differ;	     /* among the runs of one role */
	bool named_after_command;    /* as if nobody chose the name */

	const struct run *first_of_role[ROLES]; /* private */
};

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
	struct config *config;
	struct str id; /* what its file called it, or else its name */
	struct str source, series, host, cpu, kernel, command;
	struct str batch;   /* equal, in any source, for runs that shared a moment and a machine */
	struct str failure; /* what went wrong, in words */
	enum role role;
	enum ending ending;
	bool undecoded;	   /* it holds a hardware trace that has not been through pdecode */
	bool left_running; /* a child of its command outlived the capture */
	uint64_t rep, lost, throttled;
	double cpu_time, queued; /* nanoseconds on a CPU, and waiting for one; or 0 */
	double until; /* the threshold of the rule that decided when the runs ended; or NAN */
	uint32_t index;
	VEC(struct run_tally) tallies; /* the profile fills these, if it is asked to */
	struct tests tests;
};

/* All zeroes is empty. */
struct runs {
	runvec all;
	uint64_t streams; /* the caller counts the headers here */

	/* Private. */
	struct strmap configs, strings, batches;
	struct buf scratch;
};

/* The value of config.@key, with a NUL after it; empty if there is none. */
struct str config_setting(const struct config *config, const char *key);

enum role role_of(const struct record *run);

/* Adds a run, which counts as cut until run_end(). It lasts as long as @runs. */
struct error *runs_add(struct runs *runs, const struct record *rec, struct run **out);
struct error *run_end(struct runs *runs, struct run *run, const struct record *end);

static inline bool run_is_named_after_command(const struct run *run)
{
	return run->config->name.len && strstr(run->command.ptr, run->config->name.ptr);
}

/* What tells @run from other benchmarks that go by its name: its command, or nothing. */
static inline struct str run_benchmark(const struct run *run)
{
	return run->config->commands_differ && run->config->named_after_command ? run->command :
										  STR("");
}

static inline size_t runs_config_count(const struct runs *runs)
{
	return strmap_len(&runs->configs);
}

static inline struct config *runs_config(const struct runs *runs, size_t index)
{
	return strmap_at(&runs->configs, index)->ptr;
}

/* NULL if no run has that key. */
const struct config *runs_find_config(const struct runs *runs, struct str key);

void runs_release(struct runs *runs);
