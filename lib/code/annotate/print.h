/* Listings as text, for people; see perfpipe-annotate(7). */
#pragma once

#include "code/annotate/listing.h"

struct match {
	struct function function;
	struct tally tally;
	size_t order; /* in which it was found */
};

/* A table of the functions that share one name, each with the words that choose it. */
struct error *print_matches(struct buf *out, const struct match *matches, size_t count);

void print_listing(struct buf *out, const struct listing *l, const struct hits *hits, bool colour);
