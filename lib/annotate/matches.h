/* The functions that a name stands for: one that a report prints, a mangled one or an alias. */
#pragma once

#include "annotate/hits.h"

struct annotated_function {
	struct function_extent function;
	struct str inlined; /* if not empty, what matches is this one, where it is inlined there */
	struct hit_count tally;
	size_t order; /* in which it was found */
};

typedef VEC(struct annotated_function) match_list;

/* @symbol is NAME, NAME@DSO or NAME@0xADDRESS. The hottest comes first, and borrows from it. */
struct error *find_annotated(const struct hits *hits, struct str symbol, match_list *out);

/* Is the instruction at @addr, which is in the function of @m, part of what matches? */
struct error *match_covers(const struct annotated_function *m, uint64_t addr, bool *out);
