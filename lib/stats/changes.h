/* Where a series changes: steps from one value to the next, and drift over many. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "stats/summary.h"

/* On the scale of the values. */
struct change_limits {
	double threshold;    /* a change that is no larger is left out */
	double least_noise;  /* a value's deviation is taken to be at least this, above 0 */
	double beyond_noise; /* a level that only two values have must stand out by this */
};

struct change_point {
	size_t from, to;      /* the last value before it, and the first after it */
	double before, after; /* the levels there */
	double noise;	      /* of the values around it */
	bool is_drift;	      /* else a step, and to is from + 1 */
};

typedef VEC(struct change_point) changevec;

/* Replaces @changes with those of @values, in order. A single spike is none. */
struct error *find_changes(const double *values, size_t n, struct change_limits limits,
			   changevec *changes);

/*
 * The level at which @values end, and their noise about the levels that they have
 * had. Neither a step nor a single outlier counts as noise.
 */
struct error *find_last_level(const double *values, size_t n, struct spread *level);
