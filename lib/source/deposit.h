/* Adding results to a store: a commit and a tag for each tested revision. */
#pragma once

#include "source/staging.h"

struct deposit_options {
	const char *only_commit; /* leave out the results of any other; or NULL */
	const char *log_archive; /* keep logs under DIR/TAG, not in git; or NULL */
	bool push;
};

/* Stores all of @in at @path, and appends the name of each new tag, as a line, to @tags. */
struct error *deposit(const char *path, struct staging *in, const struct deposit_options *opts,
		      struct buf *tags);
