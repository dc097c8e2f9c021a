#include "stats/difference.h"

#include <math.h>

static double squares_behind(struct estimate e)
{
	return e.error * e.error * (e.freedom + 1) * e.freedom;
}

struct estimate difference_of_centres(struct estimate base, struct estimate target)
{
	return difference_of_means(
		(struct spread){ base.freedom + 1, base.value, squares_behind(base), base.freedom },
		(struct spread){ target.freedom + 1, target.value, squares_behind(target),
				 target.freedom },
		0);
}

struct estimate difference_of_means(struct spread base, struct spread target, double least_noise)
{
	double freedom = base.freedom + target.freedom;
	double noise = freedom > 0 ? sqrt((base.squares + target.squares) / freedom) : 0;

	return (struct estimate){ target.mean - base.mean,
				  fmax(noise, least_noise) *
					  sqrt(1 / base.count + 1 / target.count),
				  freedom };
}

struct five_numbers {
	double least, lower, median, upper, most;
};

static struct five_numbers five_numbers_of(const double *sorted, size_t n)
{
	size_t quarter = (n - 1) / 4;

	return (struct five_numbers){ sorted[0], sorted[quarter],
				      sorted[(n - 1) / 2] / 2 + sorted[n / 2] / 2,
				      sorted[n - 1 - quarter], sorted[n - 1] };
}

/*
 * Either of two things gives a bound. That all of n differences are off by
 * reach / sqrt(n) is about as unlikely as that one is off by the whole reach. And
 * so is that the median is off by the whole, while three quarters are off the same way.
 */
static struct interval bounds_of(struct five_numbers d, double n, double reach)
{
	return (struct interval){ d.median,
				  fmax(d.least - reach / sqrt(n), fmin(d.lower, d.median - reach)),
				  fmin(d.most + reach / sqrt(n), fmax(d.upper, d.median + reach)) };
}

struct interval bounds_of_pairs(const double *differences, size_t n, double reach)
{
	return bounds_of(five_numbers_of(differences, n), (double)n, reach);
}

struct interval bounds_of_samples(const double *base, size_t n, const double *target, size_t m,
				  double reach)
{
	struct five_numbers a = five_numbers_of(base, n), b = five_numbers_of(target, m);

	return bounds_of((struct five_numbers){ b.least - a.most, b.lower - a.upper,
						b.median - a.median, b.upper - a.lower,
						b.most - a.least },
			 2 / (1 / (double)n + 1 / (double)m), reach);
}

struct interval interval_narrow(struct interval i, struct interval bounds)
{
	return (struct interval){ i.value, fmax(i.low, fmin(bounds.low, i.value)),
				  fmin(i.high, fmax(bounds.high, i.value)) };
}

struct interval interval_widen(struct interval i, double margin)
{
	return (struct interval){ i.value, fmin(i.low, i.value - margin),
				  fmax(i.high, i.value + margin) };
}
