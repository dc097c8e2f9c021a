/* Estimates and the stopping rule, against published values and by simulation. */
#include "gate/noise.h"
#include "harness/unit.h"
#include "stats/stopping.h"
#include "stats/student.h"
#include "stats/summary.h"

static double (*const noises[])(struct random *) = { noise_normal, noise_spiky, noise_laplace };

static bool near(double got, double want, double tolerance)
{
	return fabs(got - want) <= tolerance;
}

TEST(critical_values_are_those_of_the_tables)
{
	static const double table[][3] = {
		{ 0.05, 1, 12.706 },   { 0.05, 2, 4.303 },   { 0.05, 10, 2.228 },
		{ 0.05, 100, 1.984 },  { 0.01, 1, 63.657 },  { 0.01, 4, 4.604 },
		{ 0.01, 30, 2.750 },   { 0.002, 3, 10.215 }, { 0.002, 20, 3.552 },
		{ 0.001, 1, 636.619 }, { 0.2, 5, 1.476 },    { 0.5, 8, 0.706 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		CHECK(near(critical_t(table[i][0], table[i][1]), table[i][2], 0.0006));
	CHECK(near(critical_z(0.05), 1.959964, 1e-6));
	CHECK(near(critical_z(0.001), 3.290527, 1e-6));
	CHECK(near(critical_t(0.05, 1e5), 1.95999, 1e-5));
	CHECK(isinf(critical_t(0.05, 0)));
}

/* With one and two degrees of freedom there are closed forms. */
TEST(far_tails_are_exact)
{
	for (int power = 1; power < 9; power++) {
		double alpha = pow(10, -power);

		CHECK(near(critical_t(alpha, 1) * tan(M_PI * alpha / 2), 1, 1e-6));
		CHECK(near(critical_t(alpha, 2) / (1 - alpha) * sqrt(alpha * (2 - alpha) / 2), 1,
			   1e-6));
	}
}

/* Student's own example, of 1908: the hours of sleep that ten patients gained. Its t is 4.06. */
TEST(sleep_data)
{
	double gains[] = { 1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4 };
	struct estimate e;

	CHECK(near(stats_mean(gains, 10) / sqrt(stats_variance(gains, 10) / 10), 4.062, 0.001));
	CHECK(stats_median(gains, 10) == 1.3);

	/* Without 0 and 4.6; with 0.8 and 2.4 in their places, the squares add up to 3.084. */
	e = estimate_centre(gains, 10);
	CHECK(near(e.value, 1.4, 1e-12) && e.freedom == 7);
	CHECK(near(e.error, sqrt(3.084 / (8 * 7)), 1e-12));
}

TEST(intervals_hold_the_truth_as_often_as_they_claim)
{
	static const size_t sizes[] = { 2, 3, 5, 7, 12, 40 };
	enum { TRIALS = 2000 };
	struct random r = { 1 };
	double values[40];

	for (size_t k = 0; k < ARRAY_SIZE(noises) * ARRAY_SIZE(sizes); k++) {
		size_t n = sizes[k / ARRAY_SIZE(noises)], misses = 0;
		double critical = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			struct estimate e;

			for (size_t i = 0; i < n; i++)
				values[i] = noises[k % ARRAY_SIZE(noises)](&r);
			stats_sort(values, n);
			e = estimate_centre(values, n);
			critical = trial ? critical : critical_t(0.05, e.freedom);
			misses += fabs(e.value) > critical * e.error;
		}
		CHECK(misses > TRIALS * 15 / 1000 && misses < TRIALS * 7 / 100);
	}
}

/* How many pairs it takes to stop, or @most. */
static size_t race(struct random *r, double (*noise)(struct random *), double size, double ratio,
		   struct stopping s, size_t most, enum trend *trend)
{
	struct interval change;
	size_t pairs = 0;

	do {
		CHECK_OK(stopping_add(&s, 100, 100 * ratio * exp(size * noise(r))));
		*trend = stopping_check(&s, 1, &change);
	} while (++pairs < most && *trend == TREND_UNKNOWN);
	stopping_release(&s);
	return pairs;
}

/* With no threshold, any interval that misses zero is an alarm. The rule allows 0.5% of them. */
TEST(looking_after_every_pair_raises_no_more_alarms)
{
	struct random r = { 2 };
	size_t alarms = 0;
	enum trend trend;

	for (size_t trial = 0; trial < 1500; trial++) {
		race(&r, noises[trial % 3], 0.05, 1, (struct stopping){ 0 }, 150, &trend);
		alarms += trend != TREND_UNKNOWN;
	}
	CHECK(alarms <= 10);
}

TEST(it_stops_soon_and_for_the_right_reason)
{
	const struct stopping time = { .threshold = 2 };
	const struct stopping rate = { .threshold = 2, .higher_is_better = true };
	struct random r = { 3 };
	enum trend trend;

	for (int trial = 0; trial < 50; trial++) {
		CHECK(race(&r, noise_normal, 0.2, 3, time, 99, &trend) <= 10);
		CHECK_EQ(trend, TREND_WORSE);
		race(&r, noise_spiky, 0.02, 1.05, time, 999, &trend);
		CHECK_EQ(trend, TREND_WORSE);
		race(&r, noise_spiky, 0.02, 1.05, rate, 999, &trend);
		CHECK_EQ(trend, TREND_BETTER);
		race(&r, noise_laplace, 0.02, 1, time, 999, &trend);
		CHECK_EQ(trend, TREND_SAME);
	}
}

TEST(a_change_below_the_threshold_is_seldom_taken_for_more)
{
	struct random r = { 4 };
	size_t alarms = 0;
	enum trend trend;

	for (int trial = 0; trial < 1000; trial++) {
		race(&r, noise_normal, 0.02, 1.01, (struct stopping){ .threshold = 2 }, 999,
		     &trend);
		alarms += trend != TREND_SAME;
	}
	CHECK(alarms <= 6);
}
