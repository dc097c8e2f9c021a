/*
 * OEQA runs as JSON trees, for the commands that write them out again: whatever we
 * do not understand is kept. A run is an object whose key is its id.
 */
#pragma once

#include "source/layout.h"
#include "source/source.h"

/* What to put in a configuration that lacks it. */
struct oeqa_defaults {
	bool series; /* TESTSERIES, from the name of the file's directory */
	const char *executed_by, *extra_test_env;
};

typedef VEC(struct json *) oeqa_runs;

/* The caller sets the members of the first group, and zeroes the rest. */
struct oeqa_set {
	struct oeqa_defaults defaults;
	bool gather_logs; /* put back those that a store has moved beside the file */
	const struct diag *diag;

	oeqa_runs runs;
	struct arena arena;
	struct quota quota;
	struct json_builder tree;
};

/* Reads the OEQA file @f, as source_file_read() does, and adds its runs. */
struct error *oeqa_set_read(struct oeqa_set *set, struct source_file *f);

/* Adds the OEQA runs of @source. Results in other formats get a remark. */
struct error *oeqa_set_load(struct oeqa_set *set, const struct source *source);

void oeqa_set_release(struct oeqa_set *set);

/* Appends the directory of @run, as layout_place() does. */
void oeqa_place(const struct layout *layout, const struct json *run, struct buf *out);

/* The runs of one file. All zeroes is empty. */
struct oeqa_group {
	oeqa_runs runs;
	struct strmap places; /* by id: the index among those */
};

struct error *oeqa_group_append(struct oeqa_group *g, struct json *run);

/* Where the run with @id is, or NULL. */
struct json **oeqa_group_find(const struct oeqa_group *g, struct str id);

void oeqa_group_release(struct oeqa_group *g);

/*
 * Adds @run to the group that @groups has for @key, unless its equal is there.
 * If another run there has its id, it gets a new one.
 */
struct error *oeqa_groups_add(struct oeqa_set *set, struct strmap *groups, struct buf *key,
			      struct json *run);
void oeqa_groups_release(struct strmap *groups);

/* Appends a testresults.json. */
struct error *oeqa_runs_write(struct buf *out, const oeqa_runs *runs);
