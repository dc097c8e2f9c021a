/* The rank tests, against listing every sign or every split of the ranks. */
#include <math.h>

#include "base/random.h"
#include "harness/unit.h"
#include "stats/rank.h"

enum { RANKS_MAX = 18, SUMS_MAX = RANKS_MAX * (RANKS_MAX + 1) / 2 };

static const double alphas[] = { 0.2, 0.05, 0.01, 0.002, 0.0001 };

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* With many ties, and of both signs. */
static void draw(struct random *r, double *values, size_t n)
{
	for (size_t i = 0; i < n; i++)
		values[i] = (double)(random_below(r, 41)) / 4 - 5;
}

/*
 * Counts the subsets of the ranks 1 to @ranks by their sum: all of them, or those
 * of @size members, less the least sum that these can have. Returns how many.
 */
static double count_subsets(size_t ranks, size_t size, double counts[SUMS_MAX + 1])
{
	double all = 0;

	memset(counts, 0, (SUMS_MAX + 1) * sizeof(*counts));
	for (uint32_t set = 0; set < 1U << ranks; set++) {
		size_t sum = 0;

		if (size && (size_t)__builtin_popcount(set) != size)
			continue;
		for (size_t i = 0; i < ranks; i++)
			sum += (set >> i & 1) * (i + 1);
		counts[sum - size * (size + 1) / 2]++;
		all++;
	}
	return all;
}

static void check_shift(struct shift got, double *sums, size_t len, const double *counts,
			double allowed)
{
	size_t rank = 0;

	while ((allowed -= counts[rank]) >= 0)
		rank++;
	qsort(sums, len, sizeof(*sums), compare_reals);
	CHECK(got.estimate == (sums[(len - 1) / 2] + sums[len / 2]) / 2);
	CHECK(got.low == (rank ? sums[rank - 1] : -INFINITY));
	CHECK(got.high == (rank ? sums[len - rank] : INFINITY));
}

TEST(signed_ranks)
{
	double d[RANKS_MAX], sums[SUMS_MAX], counts[SUMS_MAX + 1];
	struct rank_test test = { 0 };
	struct random r = { 1 };
	struct shift got;

	for (size_t n = 1; n <= RANKS_MAX; n++) {
		double all = count_subsets(n, 0, counts);

		for (size_t a = 0, len = 0; a < ARRAY_SIZE(alphas); a++, len = 0) {
			draw(&r, d, n);
			for (size_t i = 0; i < n; i++)
				for (size_t j = i; j < n; j++)
					sums[len++] = (d[i] + d[j]) / 2;
			CHECK_OK(stats_paired(&test, d, n, alphas[a], &got));
			check_shift(got, sums, len, counts, all * alphas[a] / 2);
			CHECK_EQ(isfinite(got.low) != 0, n >= stats_fewest(true, alphas[a]));
		}
	}
}

static void check_rank_sums(size_t n, size_t m, struct random *r)
{
	double base[RANKS_MAX], target[RANKS_MAX], sums[SUMS_MAX], counts[SUMS_MAX + 1];
	double all = count_subsets(n + m, n, counts);
	struct rank_test test = { 0 };
	struct shift got;

	for (size_t a = 0, len = 0; a < ARRAY_SIZE(alphas); a++, len = 0) {
		draw(r, base, n);
		draw(r, target, m);
		for (size_t i = 0; i < n; i++)
			for (size_t j = 0; j < m; j++)
				sums[len++] = target[j] - base[i];
		CHECK_OK(stats_unpaired(&test, base, n, target, m, alphas[a], &got));
		check_shift(got, sums, len, counts, all * alphas[a] / 2);
		if (n == m)
			CHECK_EQ(isfinite(got.low) != 0, n >= stats_fewest(false, alphas[a]));
	}
}

TEST(rank_sums)
{
	struct random r = { 2 };

	for (size_t n = 1; n <= RANKS_MAX / 2; n++)
		for (size_t m = 1; m <= RANKS_MAX / 2; m++)
			check_rank_sums(n, m, &r);
}

TEST(trimmed_mean_drops_a_tenth_at_either_end)
{
	double values[] = { 1000, 1, 2, 1, 2, 1, 2, 1, 2, -50 };

	CHECK(stats_trimmed_mean(values, ARRAY_SIZE(values)) == 1.5);
}
