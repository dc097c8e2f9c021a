/* Estimates, their intervals, and what an interval says about a threshold. */
#pragma once

#include "base/util.h"

struct estimate {
	double value;
	double error;	/* the standard error; 0 from a single value */
	double freedom; /* its degrees of freedom; then also 0 */
};

/* A bound that is not known is infinite. */
struct interval {
	double value, low, high;
};

/*
 * The centre of @n > 0 @sorted values: their mean without about a fifth at either
 * end, so that a few disturbed runs neither move nor blur it. Below seven values
 * none is left out.
 */
struct estimate estimate_centre(const double *sorted, size_t n);

/* The interval that misses with the chance @alpha; if @sequential, that ever does. */
struct interval estimate_interval(struct estimate e, double alpha, bool sequential);

/* A @change from a @base of nothing is infinite. */
double percent_of(double change, double base);

/* From the logarithm of a ratio to a change in percent. */
struct interval interval_in_percent(struct interval log_ratio);

static inline struct interval interval_negate(struct interval i)
{
	return (struct interval){ -i.value, -i.high, -i.low };
}

enum trend { TREND_UNKNOWN, TREND_WORSE, TREND_BETTER, TREND_SAME };

/*
 * Worse or better: beyond @threshold, and the interval all on that side of zero.
 * The same: the interval rules out harm beyond it. More @harm is worse.
 */
enum trend interval_trend(struct interval harm, double threshold);
