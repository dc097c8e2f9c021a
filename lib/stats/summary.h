/* What a set of values is like. */
#pragma once

#include "base/util.h"

void stats_sort(double *values, size_t n);

/* Sorts @values. NAN if there are none. */
double stats_median(double *values, size_t n);

double stats_mean(const double *values, size_t n);     /* NAN if there are none */
double stats_variance(const double *values, size_t n); /* NAN below two values */
