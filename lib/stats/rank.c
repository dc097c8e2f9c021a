#include "stats/rank.h"

#include <math.h>

/* Past these sizes the normal approximation is close, and errs on the safe side. */
enum { PAIRED_EXACT_MAX = 200, UNPAIRED_EXACT_MAX = 2500 };

/*
 * All sums of an item of one sorted list and an item of another, without
 * storing them. In a triangle the lists are the same, and each pair counts once.
 */
struct sums {
	const double *a, *b;
	size_t n, m;
	bool triangle;
};

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double stats_trimmed_mean(double *values, size_t n)
{
	qsort(values, n, sizeof(*values), compare_reals);
	return stats_mean(values + n / 10, n - n / 10 * 2);
}

static size_t sums_len(const struct sums *s)
{
	return s->triangle ? s->n * (s->n + 1) / 2 : s->n * s->m;
}

static size_t count_up_to(const struct sums *s, double limit)
{
	size_t count = 0, j = s->m;

	for (size_t i = 0; i < s->n; i++) {
		size_t first = s->triangle ? i : 0;

		while (j && s->a[i] + s->b[j - 1] > limit)
			j--;
		count += j > first ? j - first : 0;
	}
	return count;
}

/* Doubles, as integers in the same order; the mapping is its own inverse. */
static int64_t flip(int64_t bits)
{
	return bits < 0 ? INT64_MIN - bits : bits;
}

/* The @rank-th smallest, from 1, by bisection over all doubles. */
static double select_sum(const struct sums *s, size_t rank)
{
	union {
		double real;
		int64_t bits;
	} v = { .real = INFINITY };
	int64_t low = -v.bits, high = v.bits;

	while (low < high) {
		int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);

		v.bits = flip(middle);
		if (count_up_to(s, v.real) >= rank)
			high = middle;
		else
			low = middle + 1;
	}
	v.bits = flip(low);
	return v.real;
}

/* @rank sums are left out at either end, less one; 0 leaves the interval open. */
static struct shift shift_of(const struct sums *s, size_t rank, double scale)
{
	size_t len = sums_len(s);

	return (struct shift){
		scale * (select_sum(s, (len + 1) / 2) / 2 + select_sum(s, len / 2 + 1) / 2),
		rank ? scale * select_sum(s, rank) : -INFINITY,
		rank ? scale * select_sum(s, len + 1 - rank) : INFINITY,
	};
}

/* The distribution of the signed-rank statistic: each rank is in the sum or not. */
static void signed_rank_odds(double *odds, size_t len, size_t n)
{
	odds[0] = ldexp(1, -(int)n);
	for (size_t rank = 1; rank <= n; rank++)
		for (size_t sum = len - 1; sum >= rank; sum--)
			odds[sum] += odds[sum - rank];
}

/* That of Mann-Whitney's U: the coefficients of the Gaussian binomial of n + m over n. */
static void rank_sum_odds(double *odds, size_t len, size_t n, size_t m)
{
	odds[0] = 1;
	for (size_t i = 1; i <= n; i++) {
		for (size_t u = len - 1; u >= m + i; u--)
			odds[u] -= odds[u - m - i];
		for (size_t u = i; u < len; u++)
			odds[u] += odds[u - i];
		for (size_t u = 0; u < len; u++)
			odds[u] *= (double)i / (double)(m + i);
	}
}

static size_t approximate_rank(const struct sums *s, double alpha)
{
	double n = (double)s->n, m = (double)s->m;
	double variance = s->triangle ? n * (n + 1) * (2 * n + 1) / 24 : n * m * (n + m + 1) / 12;
	double rank = (double)sums_len(s) / 2 - critical_z(alpha) * sqrt(variance);

	return rank > 0 ? (size_t)rank : 0;
}

/* Sets the rank to how many of the lowest values of the statistic are rejected. */
static struct error *find_rank(struct rank_test *t, const struct sums *s, double alpha)
{
	struct rank_test wanted = { s->n, s->triangle ? 0 : s->m, 0, alpha };
	size_t len = sums_len(s) / 2 + 1;
	double *odds, tail = 0;

	if (t->n == wanted.n && t->m == wanted.m && t->alpha == alpha)
		return NULL;
	if (s->triangle ? s->n > PAIRED_EXACT_MAX : sums_len(s) > UNPAIRED_EXACT_MAX) {
		wanted.rank = approximate_rank(s, alpha);
		*t = wanted;
		return NULL;
	}
	odds = calloc(len, sizeof(*odds));
	if (!odds)
		return error_nomem();
	if (s->triangle)
		signed_rank_odds(odds, len, s->n);
	else
		rank_sum_odds(odds, len, MIN(s->n, s->m), MAX(s->n, s->m));
	while (wanted.rank < len && (tail += odds[wanted.rank]) <= alpha / 2)
		wanted.rank++;
	free(odds);
	*t = wanted;
	return NULL;
}

struct error *stats_paired(struct rank_test *t, double *differences, size_t n, double alpha,
			   struct shift *out)
{
	const struct sums s = { differences, differences, n, n, true };

	TRY(find_rank(t, &s, alpha));
	qsort(differences, n, sizeof(*differences), compare_reals);
	*out = shift_of(&s, t->rank, 0.5);
	return NULL;
}

static void negate(double *values, size_t n)
{
	for (size_t i = 0; i < n; i++)
		values[i] = -values[i];
	qsort(values, n, sizeof(*values), compare_reals);
}

struct error *stats_unpaired(struct rank_test *t, double *base, size_t n, double *target, size_t m,
			     double alpha, struct shift *out)
{
	const struct sums s = { base, target, n, m, false };

	TRY(find_rank(t, &s, alpha));
	qsort(target, m, sizeof(*target), compare_reals);
	negate(base, n);
	*out = shift_of(&s, t->rank, 1);
	negate(base, n);
	return NULL;
}

size_t stats_fewest(bool paired, double alpha)
{
	double least_p = 2;
	size_t n = 0;

	while (least_p > alpha) {
		n++;
		least_p *= paired ? 0.5 : (double)n / (double)(4 * n - 2);
	}
	return n;
}
