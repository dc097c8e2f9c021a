/*
 * When to stop making pairs of runs. The interval is a confidence sequence on the
 * logarithms of the pairs' ratios, so it may be looked at after every pair, and
 * still holds whenever and for whatever reason the runs end.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "stats/estimate.h"

#define DEFAULT_THRESHOLD 2.0 /* percent */
#define DEFAULT_CONFIDENCE 99.0

/* One metric. The caller sets the first two members, and zeroes the rest. */
struct stopping {
	double threshold; /* in percent */
	bool higher_is_better;

	VEC(double) log_ratios; /* sorted */
};

/*
 * The chance of error that one metric may take. The main metrics share one half of
 * what @confidence leaves, and the side metrics the other; it is one @among them.
 */
static inline double alpha_among(double confidence, size_t among)
{
	return (100 - confidence) / 100 / 2 / (double)MAX(among, 1);
}

/* Adds a pair. One with a value that is not positive has no ratio, and is left out. */
struct error *stopping_add(struct stopping *s, double base, double target);

/*
 * TREND_UNKNOWN until more pairs are not worth making. Otherwise, a comparison of
 * these pairs at the default confidence finds that trend too, if the metric is one
 * @among at most so many. Sets *@change, in percent, in any case.
 */
enum trend stopping_check(const struct stopping *s, size_t among, struct interval *change);

void stopping_release(struct stopping *s);
