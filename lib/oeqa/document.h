/*
 * OEQA runs as JSON trees, for the commands that write them out again: whatever we
 * do not understand is kept. A run is an object whose key is its id.
 */
#pragma once

#include "base/json.h"
#include "base/strmap.h"
#include "source/files.h"

/* What to put in a configuration that lacks it. */
struct oeqa_defaults {
	bool series; /* TESTSERIES, from the name of the file's directory */
	const char *executed_by, *extra_test_env;
};

typedef VEC(struct json *) oeqa_runs;

/* The caller sets the first two members, and zeroes the rest. */
struct oeqa_set {
	struct oeqa_defaults defaults;
	bool gather_logs; /* put back those that a store has moved beside the file */

	oeqa_runs runs;
	struct arena arena;
	struct input *spent; /* holds the text of the last file */
};

/* A preview for source_read(), which then checks the file: adds the runs of an OEQA file. */
struct error *oeqa_set_preview(void *set, struct source_file *f);

/* Adds the OEQA runs of @spec. Results in other formats get a remark. */
struct error *oeqa_set_load(struct oeqa_set *set, const char *spec, const struct diag *diag);

void oeqa_set_release(struct oeqa_set *set);

/* Where in @runs the one with @id is, or NULL. */
struct json **oeqa_runs_find(const oeqa_runs *runs, struct str id);

/* Adds @run, unless its equal is there. If another run has its id, it gets a new one. */
struct error *oeqa_runs_add(oeqa_runs *runs, struct json *run, struct arena *arena,
			    const struct diag *diag);

/* Appends a testresults.json. */
struct error *oeqa_runs_write(struct buf *out, const oeqa_runs *runs);

/* Releases a table whose values are oeqa_runs. */
void oeqa_groups_release(struct strmap *groups);
