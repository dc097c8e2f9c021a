#include "stats/student.h"

#include <math.h>

#define FREEDOM_AS_IF_KNOWN 1e6

/* The effects that the sequence is tuned to: about 1 / sqrt(this) deviations. Any is valid. */
#define PRIOR_PRECISION 0.25

enum { FRACTION_TERMS_MAX = 1000, BISECTIONS = 44 };

static double log_gamma(double x)
{
	int sign;

	return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function, for @x below its mean: DLMF 8.17.22. */
static double beta_below_mean(double x, double a, double b)
{
	double log_front =
		a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b);
	double fraction = 1, above = 1, below = 0;

	for (int i = 1; i < FRACTION_TERMS_MAX && fabs(above * below - 1) > 1e-13; i++) {
		double m = floor(i / 2.0);
		double term = x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) /
			      ((a + i - 1) * (a + i));

		above = 1 + term / above;
		below = 1 / (1 + term * below);
		fraction *= above * below;
	}
	return exp(log_front) / (a * fraction);
}

/* The chance that Student's t exceeds @t in size. */
static double tails(double t, double freedom)
{
	double x = freedom / (freedom + t * t), a = freedom / 2, b = 0.5;

	if (freedom >= FREEDOM_AS_IF_KNOWN)
		return erfc(t / M_SQRT2);
	if (x < (a + 1) / (a + b + 2))
		return beta_below_mean(x, a, b);
	return 1 - beta_below_mean(1 - x, b, a);
}

double critical_t(double alpha, double freedom)
{
	double low = -5, high = 40; /* logarithms */

	if (!(freedom > 0))
		return INFINITY;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(tails(exp(middle), freedom) > alpha ? &low : &high) = middle;
	}
	return exp(high);
}

double critical_z(double alpha)
{
	return critical_t(alpha, FREEDOM_AS_IF_KNOWN);
}

/*
 * The Bayes factor of a t-test with a normal prior on the effect is a martingale,
 * so by Ville's inequality it ever reaches 1 / alpha with a chance of at most
 * alpha. This is the t at which it does.
 */
double critical_t_sequential(double alpha, double freedom)
{
	double n = freedom + 1, shrink = PRIOR_PRECISION / (PRIOR_PRECISION + n);
	double root = pow(alpha * alpha * shrink, 1 / n);

	return freedom > 0 && root > shrink ? sqrt(freedom * (1 - root) / (root - shrink)) :
					      INFINITY;
}
