/*
 * How far a target lies from a base. The values are on a scale on which noise
 * adds, so mostly logarithms.
 */
#pragma once

#include "stats/estimate.h"
#include "stats/summary.h"

/* From two centres, on the assumption that both sides are as noisy. */
struct estimate difference_of_centres(struct estimate base, struct estimate target);

/* From two means, likewise. The deviation of a value is taken to be at least @least_noise. */
struct estimate difference_of_means(struct spread base, struct spread target, double least_noise);

/*
 * Student's t needs several values before it says anything, however far apart
 * they lie. These bound the difference by the values themselves, given that noise
 * moves a single difference by no more than @reach. All arrays are sorted, and
 * none is empty.
 */
struct interval bounds_of_pairs(const double *differences, size_t n, double reach);
struct interval bounds_of_samples(const double *base, size_t n, const double *target, size_t m,
				  double reach);

/* Moves in each end of @i that @bounds puts nearer, but not past its value. */
struct interval interval_narrow(struct interval i, struct interval bounds);

/* Moves out each end of @i that is nearer than @margin to its value. */
struct interval interval_widen(struct interval i, double margin);
