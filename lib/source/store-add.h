/* Adding results to a store: a commit and a tag for each tested revision. */
#pragma once

#include "source/staging.h"

struct store_options {
	const char *only_commit; /* leave out the results of any other; or NULL */
	const char *log_archive; /* keep logs under DIR/TAG, not in git; or NULL */
	bool push;
};

/* Stores all of @in at @path, and appends the name of each new tag, as a line, to @tags. */
struct error *store_add(const char *path, struct staging *in, const struct store_options *opts,
			struct buf *tags);
