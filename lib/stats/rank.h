/* Rank statistics: how far one set of measurements lies from another, whatever their shape. */
#pragma once

#include "base/error.h"
#include "stats/student.h"
#include "stats/summary.h"

/* The mean of all but the lowest and the highest tenth. It sorts @values. */
double stats_trimmed_mean(double *values, size_t n);

/*
 * The Hodges-Lehmann estimate, and the shifts that a two-sided rank test does
 * not reject. With too few values for the test, the bounds are infinite.
 */
struct shift {
	double estimate, low, high;
};

/* Remembers critical values, which many comparisons share. All zeroes is a new one. */
struct rank_test {
	size_t n, m, rank;
	double alpha;
};

/* By Wilcoxon's signed-rank test of @n > 0 differences, which it sorts. */
struct error *stats_paired(struct rank_test *t, double *differences, size_t n, double alpha,
			   struct shift *out);

/* From @base to @target by the Mann-Whitney test. It sorts both; neither is empty. */
struct error *stats_unpaired(struct rank_test *t, double *base, size_t n, double *target, size_t m,
			     double alpha, struct shift *out);

/* The fewest pairs, or values a side, with which a test can reject at all. */
size_t stats_fewest(bool paired, double alpha);
