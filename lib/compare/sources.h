/* A comparison of what two sources hold, or of the two roles in one. */
#pragma once

#include "compare/finding.h"
#include "compare/roles.h"

/* The caller opens the source and sets the options, and zeroes the rest. */
struct compared_source {
	struct source source;
	struct source_options opts;

	struct roles roles;
	struct error *err;
};

/*
 * Reads @sides and fills @c, which borrows from them. If the target's source is closed, the
 * base's has both roles. A base in a store brings its earlier revisions with it.
 */
struct error *compare_sources(struct comparison *c, struct compared_source sides[SIDES],
			      const struct selection *selection);

/* Release @c first. */
void compared_sources_release(struct compared_source sides[SIDES]);
