/* Merging OEQA results into a file, or into a directory in the layout of a store. */
#pragma once

#include "oeqa/document.h"

struct merge_options {
	struct oeqa_defaults defaults;
	mode_t mode; /* of new files */
	const struct diag *diag;
};

/*
 * Adds the runs of the source @base to @target, which is a directory if it is one or ends
 * in a slash. Of two runs with one id, a directory keeps the new one and a file the old.
 */
struct error *oeqa_merge(const char *base, const char *target, const struct merge_options *opts);
