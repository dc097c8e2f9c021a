/* Change points and bounds, on seeded series whose truth is known. */
#include "gate/noise.h"
#include "harness/unit.h"
#include "stats/changes.h"
#include "stats/difference.h"

enum { LENGTH = 100, TRIALS = 300 };

static const struct change_limits limits = { 0.02, 0.005, 0.22 };

struct shape {
	double step, spike, slope;
	size_t length; /* of the step; 0 if it stays */
};

/* In how many trials. */
struct found {
	int placed, other_steps, drift;
};

static struct found try_shape(struct shape shape)
{
	struct found found = { 0 };
	changevec changes = { 0 };
	struct random r = { 1 };
	double values[LENGTH];

	for (int trial = 0; trial < TRIALS; trial++) {
		size_t at = 10 + random_below(&r, LENGTH - 20), spike = random_below(&r, LENGTH);
		bool placed = false, other = false, drift = false;

		for (size_t i = 0; i < LENGTH; i++)
			values[i] =
				0.02 * noise_normal(&r) + shape.slope * (double)i +
				shape.spike * (i == spike) +
				shape.step * (i >= at && (!shape.length || i < at + shape.length));
		CHECK_OK(find_changes(values, LENGTH, limits, &changes));
		vec_for_each(c, &changes)
			*(c->is_drift			     ? &drift :
			  c->to + 2 >= at && c->to <= at + 2 ? &placed :
							       &other) = true;
		found = (struct found){ found.placed + placed, found.other_steps + other,
					found.drift + drift };
	}
	vec_release(&changes);
	return found;
}

TEST(noise_and_spikes_are_no_changes)
{
	struct found noise = try_shape((struct shape){ 0 });
	struct found spike = try_shape((struct shape){ .spike = 1 });

	CHECK(noise.placed + noise.other_steps + noise.drift <= 1);
	CHECK(spike.placed + spike.other_steps + spike.drift <= TRIALS / 50);
}

TEST(a_step_is_placed_within_two_values)
{
	CHECK(try_shape((struct shape){ .step = 0.05 }).placed >= TRIALS * 0.94);
	CHECK(try_shape((struct shape){ .step = -0.05, .spike = 1 }).placed >= TRIALS * 0.92);
	CHECK(try_shape((struct shape){ .step = 0.1, .length = 5 }).placed >= TRIALS * 0.98);
}

TEST(drift_is_drift_and_hides_no_step)
{
	struct found drift = try_shape((struct shape){ .slope = 0.002 });

	CHECK(drift.drift >= TRIALS * 0.98 && drift.placed + drift.other_steps <= TRIALS / 20);
	CHECK(try_shape((struct shape){ .slope = 0.002, .step = 0.15 }).placed >= TRIALS * 0.98);
}

TEST(a_step_anywhere_leaves_the_noise_as_it_is)
{
	struct random r = { 2 };
	struct spread level;
	enum { COUNT = 12 };
	double values[COUNT];

	for (size_t at = 1; at < ARRAY_SIZE(values) - 1; at++) {
		for (size_t i = 0; i < ARRAY_SIZE(values); i++)
			values[i] = 0.01 * noise_normal(&r) + 0.4 * (i >= at);
		CHECK_OK(find_last_level(values, ARRAY_SIZE(values), &level));
		CHECK(fabs(level.mean - 0.4) < 0.03 && level.count == (double)(COUNT - at));
		CHECK(sqrt(level.squares / level.freedom) < 0.02);
	}
}

TEST(spreads_merge_as_their_values_would)
{
	struct random r = { 3 };
	double values[20];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = noise_spiky(&r);
	for (size_t cut = 0; cut <= ARRAY_SIZE(values); cut++) {
		struct spread whole = spread_of(values, ARRAY_SIZE(values));
		struct spread merged = spread_merge(
			spread_of(values, cut), spread_of(values + cut, ARRAY_SIZE(values) - cut));

		CHECK(fabs(merged.mean - whole.mean) < 1e-9 &&
		      fabs(merged.squares - whole.squares) < 1e-9);
		CHECK(merged.freedom == whole.freedom);
	}
}

/* Student's two groups of patients, taken as unpaired: t is 1.8608. */
TEST(pooled_t_of_the_sleep_data)
{
	static const double a[] = { 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2 };
	static const double b[] = { 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4 };
	struct estimate e = difference_of_means(spread_of(a, 10), spread_of(b, 10), 0);

	CHECK(fabs(e.value / e.error - 1.8608) < 1e-4 && e.freedom == 18);
}

/* The reach is three deviations, which one difference in 740 exceeds upwards. */
TEST(more_values_make_their_bounds_no_less_sure)
{
	struct random r = { 4 };
	double d[9];

	for (size_t n = 1; n <= ARRAY_SIZE(d); n++) {
		int misses = 0;

		for (int trial = 0; trial < 10000; trial++) {
			for (size_t i = 0; i < n; i++)
				d[i] = noise_normal(&r);
			stats_sort(d, n);
			misses += bounds_of_pairs(d, n, 3).low > 0;
		}
		CHECK(misses <= 25);
	}
}
