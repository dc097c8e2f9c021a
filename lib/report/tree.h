/* A call tree as a table of a sheet. */
#pragma once

#include "model/callpaths.h"
#include "table/sheet.h"

struct tree_request {
	const struct callpaths *paths;
	const struct view *view; /* says what the weights are */
	bool reverse;
	bool added;   /* show what the target adds to the base, and only where it does */
	bool pruned;  /* leave out what has under half a percent, */
	size_t limit; /* and more until there are at most so many rows */
};

struct error *render_tree(struct sheet *s, const struct tree_request *request);
