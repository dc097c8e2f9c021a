/* The part of `presult report` that is about tests, with resulttool's flags. */
#pragma once

#include "common/tool.h"
#include "source/spec.h"

struct tests_section {
	const char *branch, *commit, *tag;
	const char *run_id;
	bool regression_map;
	const char *only;
};

/* clang-format off */
#define TESTS_OPTIONS(t) \
	OPT_HEADING("Tests"), \
	OPT_STRING('B', "branch", "NAME", &(t)->branch, "SOURCE is a store: report on this branch"), \
	OPT_STRING(0, "commit", "ID", &(t)->commit, "or on this tested commit"), \
	OPT_STRING('t', "tag", "TAG", &(t)->tag, "or on this tag"), \
	OPT_STRING('s', "selected_test_case_only", "TEST", &(t)->only, \
		   "only the status and log of TEST"), \
	OPT_STRING('r', "raw_test_only", "ID", &(t)->run_id, "only the OEQA run ID, as JSON"), \
	OPT_FLAG('m', "use_regression_map", &(t)->regression_map, \
		 "and there under its regression key")
/* clang-format on */

/* Opens @spec as the flags qualify it. Close @source whatever the outcome. */
struct error *tests_source(const struct tests_section *t, const char *spec, const struct diag *diag,
			   struct source *source);

/* Is the report to be nothing but the JSON of one run? */
static inline bool tests_want_raw(const struct tests_section *t)
{
	return t->run_id && !t->only;
}

/* Appends that. */
struct error *tests_write_raw(const struct tests_section *t, char **specs, const struct diag *diag,
			      struct buf *out);
