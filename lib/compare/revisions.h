/* Reading a store, one revision after the other. */
#pragma once

#include "compare/finding.h"
#include "compare/roles.h"
#include "source/source.h"

/* Revisions in a store, and what is wanted of them. */
struct stored_revisions {
	const struct source *source;
	const struct selection *selection;
};

/* Adds each of them to @h, which is not closed. Of pairs, the target stands for a revision. */
struct error *revisions_summarize(const struct stored_revisions *r, struct history *h);

/* For a struct earlier_revisions whose ctx is the stored_revisions of the base. */
struct error *revisions_before(void *base, size_t count, struct history *h);

/* Reads all of the revisions @first to @last of @h, which was made from @r, into fresh @roles. */
struct error *revisions_read(const struct stored_revisions *r, const struct history *h,
			     size_t first, size_t last, struct roles *roles);
