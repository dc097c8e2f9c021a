#include "stats/summary.h"

#include <math.h>

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

void stats_sort(double *values, size_t n)
{
	if (n > 1)
		qsort(values, n, sizeof(*values), compare_reals);
}

double stats_median(double *values, size_t n)
{
	if (!n)
		return NAN;
	stats_sort(values, n);
	return values[(n - 1) / 2] / 2 + values[n / 2] / 2;
}

double stats_mean(const double *values, size_t n)
{
	double sum = 0;

	for (size_t i = 0; i < n; i++)
		sum += values[i];
	return n ? sum / (double)n : NAN;
}

double stats_variance(const double *values, size_t n)
{
	double mean = stats_mean(values, n), sum = 0;

	for (size_t i = 0; i < n; i++)
		sum += (values[i] - mean) * (values[i] - mean);
	return n > 1 ? sum / (double)(n - 1) : NAN;
}

struct spread spread_of(const double *values, size_t n)
{
	double count = (double)n;

	if (!n)
		return (struct spread){ 0 };
	return (struct spread){ count, stats_mean(values, n),
				n > 1 ? stats_variance(values, n) * (count - 1) : 0, count - 1 };
}

struct spread spread_merge(struct spread a, struct spread b)
{
	double count = a.count + b.count, gap = b.mean - a.mean;

	if (!(a.count > 0 && b.count > 0))
		return a.count > 0 ? a : b;
	return (struct spread){ count, a.mean + gap * b.count / count,
				a.squares + b.squares + gap * gap * a.count * b.count / count,
				a.freedom + b.freedom + 1 };
}
