/* Seeded noise for the tests of lib/stats. Each kind is centred on 0, and about 1 in size. */
#pragma once

#include <math.h>

#include "base/random.h"

/* From 0 up to, but not including, 1. */
static inline double random_unit(struct random *r)
{
	return (double)(random_next(r) >> 11) * 0x1p-53;
}

static inline double noise_normal(struct random *r)
{
	double radius = sqrt(-2 * log(1 - random_unit(r)));

	return radius * cos(2 * M_PI * random_unit(r));
}

/* One value in ten is disturbed, as on a machine that has other work. */
static inline double noise_spiky(struct random *r)
{
	double size = random_below(r, 10) ? 1 : 20;

	return size * noise_normal(r);
}

/* The difference of two timings, each with a long tail to the slow side. */
static inline double noise_laplace(struct random *r)
{
	double first = log(1 - random_unit(r));

	return first - log(1 - random_unit(r));
}
