/* What a set of values is like. */
#pragma once

#include "base/util.h"

void stats_sort(double *values, size_t n);

/* Sorts @values. NAN if there are none. */
double stats_median(double *values, size_t n);

double stats_mean(const double *values, size_t n);     /* NAN if there are none */
double stats_variance(const double *values, size_t n); /* NAN below two values */

/* Values about their mean; or several sets of values, each about its own. */
struct spread {
	double count, mean;	 /* of the values at the level that matters */
	double squares, freedom; /* of all deviations */
};

struct spread spread_of(const double *values, size_t n);

/* As if all the values had been one set. */
struct spread spread_merge(struct spread a, struct spread b);
