/* Weighted stacks of one profile or of two, ready to be drawn: the input of a call tree. */
#pragma once

#include "model/view.h"

enum side { SIDE_BASE, SIDE_TARGET, SIDES };

struct path_function {
	struct function function;
	int trend; /* which way it has surely gone as a whole, if either; a comparison sets it */
};

struct callpath {
	const uint32_t *frames; /* functions, root first */
	uint32_t depth;
	uint32_t below; /* frames past the one that it is charged to, as a wait has */
	uint32_t index; /* how many were added before it */
	enum side side; /* a lone profile is the target */
	double weight;
	double variance; /* that the luck of sampling gives to the weight */
};

/* All zeroes is empty. */
struct callpaths {
	VEC(struct path_function) functions;
	VEC(struct callpath) all;

	/* Private. */
	struct strmap index;
	struct buf key;
};

/* Adds @samples that weigh @weight in all. The strings of @path must outlive @p. */
struct error *callpaths_add(struct callpaths *p, const pathvec *path, enum side side, double weight,
			    uint64_t samples);

/* Adds the stacks of @v, in their order. */
struct error *callpaths_add_view(struct callpaths *p, const struct view *v);

void callpaths_release(struct callpaths *p);
