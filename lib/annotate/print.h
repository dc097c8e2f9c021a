/* Listings as text, for people; see perfpipe-annotate(7). */
#pragma once

#include "annotate/listing.h"

/* A table of the functions that share one name, each with the words that choose it. */
struct error *print_matches(struct buf *out, const struct annotated_function *matches,
			    size_t count);

void print_listing(struct buf *out, const struct listing *l, const struct hits *hits, bool colour);
