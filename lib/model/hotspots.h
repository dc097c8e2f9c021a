/* The rows of a profile's table. */
#pragma once

#include "model/view.h"

struct hotspot {
	struct str name;
	struct str place; /* the library of a function, the function of a line, a thread's name */
	struct tally self, total;
	const struct stack *last; /* one of its stacks, which has the values of the outer keys */
};

/* All zeroes is empty. */
struct hotspots {
	VEC(struct hotspot) rows; /* the heaviest first */
	struct strmap index;
	struct buf key;
};

/* The rows borrow from the profile of @v. */
struct error *hotspots_find(struct hotspots *h, const struct view *v);
void hotspots_release(struct hotspots *h);
