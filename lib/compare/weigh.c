#include "compare/weigh.h"

#include <math.h>

#include "stats/changes.h"
#include "stats/difference.h"
#include "stats/stopping.h"
#include "stats/student.h"

/*
 * Batches are few, and Student's t in the far tail of a few is so large that a
 * suite of many benchmarks would disarm itself. So between batches no metric is
 * held to more than a fifth of the error at so many degrees of freedom.
 */
#define BATCH_ALPHA_SHARE 0.2
#define BATCH_FREEDOM 8

#define ROUNDING 1e-9

/* The evidence on a scale on which noise adds. */
struct scaled {
	const struct weighing *w;
	double unit; /* 0 for logarithms; else what values are divided by */
	double *values[SIDES], *centres[SIDES], *earlier;
	size_t count[SIDES], batches[SIDES];
	double own_error; /* of a target that is one batch, by its own runs */
};

static double scale(const struct scaled *s, double value)
{
	return s->unit > 0 ? value / s->unit : log(value + s->w->offset);
}

static double unscale(const struct scaled *s, double value)
{
	return s->unit > 0 ? value * s->unit : exp(value) - s->w->offset;
}

/* Noise multiplies, so ratios are compared wherever they exist. */
static double choose_unit(const struct weighing *w)
{
	double least = INFINITY, most = 0;

	for (enum side side = 0; side < SIDES; side++) {
		const struct side_values *v = &w->evidence->of[side];

		for (size_t i = 0; i < v->count; i++) {
			least = fmin(least, v->values[i]);
			most = fmax(most, fabs(v->values[i]));
		}
	}
	for (size_t i = 0; i < w->revisions; i++)
		least = fmin(least, w->earlier[i]);
	if (least + w->offset > 0)
		return 0;

	/* A rise from nothing is then a half: beyond the noise of a count, but not of a time. */
	return w->base != 0 ? fabs(w->base) : most > 0 ? 2 * most : 1;
}

static void load(struct scaled *s, bool unqueued)
{
	for (enum side side = 0; side < SIDES; side++) {
		const struct side_values *v = &s->w->evidence->of[side];

		for (size_t i = 0; i < v->count; i++)
			s->values[side][i] = scale(s, (unqueued ? v->unqueued : v->values)[i]);
	}
}

/* Values that are alike only because they are coarse must not pass for precise. */
static struct estimate with_grain(const struct scaled *s, struct estimate e, size_t count)
{
	double grain = s->w->noise.grain / (s->unit > 0 ? s->unit : s->w->base + s->w->offset);

	if (grain > 0)
		e.error = fmax(e.error, grain / 2 / sqrt((double)count));
	return e;
}

static const double *sorted_differences(struct scaled *s, bool unqueued)
{
	double *d = s->values[SIDE_TARGET];

	load(s, unqueued);
	for (size_t i = 0; i < s->count[SIDE_TARGET]; i++)
		d[i] -= s->values[SIDE_BASE][i];
	stats_sort(d, s->count[SIDE_TARGET]);
	return d;
}

/* A busy machine can make one run many times slower, but the kernel knows when it has. */
static struct interval weigh_pairs(struct scaled *s, struct weighed *out)
{
	size_t n = s->count[SIDE_BASE];
	struct estimate e = with_grain(s, estimate_centre(sorted_differences(s, false), n), n);

	out->error = e.error;
	return interval_narrow(
		estimate_interval(e, alpha_among(s->w->confidence, s->w->among), s->w->sequential),
		bounds_of_pairs(sorted_differences(s, true), n, s->w->noise.run));
}

static double batch_critical(const struct weighing *w, double freedom)
{
	return fmin(critical_t(alpha_among(w->confidence, w->among), freedom),
		    critical_t(BATCH_ALPHA_SHARE * (100 - w->confidence) / 100,
			       fmin(freedom, BATCH_FREEDOM)));
}

static struct interval within(double value, double margin)
{
	return (struct interval){ value, value - margin, value + margin };
}

/* One batch a side, as if its runs told the whole noise. */
static struct interval weigh_runs(struct scaled *s)
{
	double *base = s->values[SIDE_BASE], *target = s->values[SIDE_TARGET];
	size_t n = s->count[SIDE_BASE], m = s->count[SIDE_TARGET];
	struct estimate e;

	stats_sort(base, n);
	stats_sort(target, m);
	e = with_grain(s,
		       difference_of_centres(estimate_centre(base, n), estimate_centre(target, m)),
		       MIN(n, m));
	return interval_narrow(within(e.value, e.freedom > 0 ?
						       batch_critical(s->w, e.freedom) * e.error :
						       INFINITY),
			       bounds_of_samples(base, n, target, m, s->w->noise.run));
}

/* Sets the centres of the batches of @side, and returns their spread. */
static struct spread spread_of_batches(struct scaled *s, enum side side)
{
	const size_t *ends = s->w->evidence->of[side].batch_ends;

	for (size_t i = 0, start = 0; i < s->batches[side]; start = ends[i++])
		s->centres[side][i] = stats_median(s->values[side] + start, ends[i] - start);
	stats_sort(s->centres[side], s->batches[side]);
	return spread_of(s->centres[side], s->batches[side]);
}

/* Where few batches have shown little noise, the allowance still holds, and bounds it. */
static struct interval between(const struct scaled *s, struct spread base, struct spread target)
{
	const struct noise *noise = &s->w->noise;
	bool single_runs = s->count[SIDE_TARGET] == s->batches[SIDE_TARGET] ||
			   s->count[SIDE_BASE] == s->batches[SIDE_BASE];
	double allowed = (single_runs ? noise->run : noise->batch) *
			 sqrt((1 / base.count + 1 / target.count) / 2);
	struct estimate e = with_grain(s, difference_of_means(base, target, noise->least_batch),
				       MIN(s->count[SIDE_BASE], s->count[SIDE_TARGET]));
	double margin;

	e.error = hypot(e.error, s->own_error);
	margin = fmax(allowed, batch_critical(s->w, BATCH_FREEDOM) * e.error);
	if (e.freedom > 0)
		margin = fmin(margin, batch_critical(s->w, e.freedom) * e.error);
	return within(e.value, margin);
}

/* Earlier revisions always tell the noise, and the level too unless the base has left it. */
static struct spread with_history(const struct scaled *s, struct spread base, struct spread level)
{
	struct interval step = between(s, level, base);

	if (step.low <= 0 && step.high >= 0)
		return spread_merge(level, base);
	base.squares += level.squares;
	base.freedom += level.freedom;
	return base;
}

static struct interval weigh_batches(struct scaled *s, const struct spread *level,
				     struct weighed *out)
{
	struct spread base = spread_of_batches(s, SIDE_BASE);
	struct spread target = spread_of_batches(s, SIDE_TARGET);

	if (level->count > 0)
		base = with_history(s, base, *level);

	/* No other batch speaks for a lone one. If it went astray, it mostly did so unevenly. */
	if (s->batches[SIDE_TARGET] == 1)
		s->own_error = estimate_centre(s->values[SIDE_TARGET], s->count[SIDE_TARGET]).error;
	if (base.count > (double)s->batches[SIDE_BASE])
		out->base = unscale(s, base.mean);
	return interval_narrow(between(s, base, target),
			       bounds_of_samples(s->centres[SIDE_BASE], s->batches[SIDE_BASE],
						 s->centres[SIDE_TARGET], s->batches[SIDE_TARGET],
						 fmax(s->w->noise.run, log(NOISE_MOST))));
}

static struct error *learn_level(struct scaled *s, struct spread *level)
{
	for (size_t i = 0; i < s->w->revisions; i++)
		s->earlier[i] = scale(s, s->w->earlier[i]);
	TRY(find_last_level(s->earlier, s->w->revisions, level));
	level->squares *= s->w->batches_each;
	return NULL;
}

/* By how much more the target waited for a CPU than the base did. */
static double queueing(struct scaled *s)
{
	double medians[2][SIDES];

	for (int unqueued = 0; unqueued < 2; unqueued++) {
		load(s, unqueued);
		for (enum side side = 0; side < SIDES; side++)
			medians[unqueued][side] = stats_median(s->values[side], s->count[side]);
	}
	return (medians[false][SIDE_TARGET] - medians[true][SIDE_TARGET]) -
	       (medians[false][SIDE_BASE] - medians[true][SIDE_BASE]);
}

static struct error *weigh_unpaired(struct scaled *s, struct interval *i, struct weighed *out)
{
	const struct weighing *w = s->w;
	double queued = w->evidence->queued ? queueing(s) : 0;
	struct spread level;

	TRY(learn_level(s, &level));
	load(s, false);
	if (level.count > 0 || s->batches[SIDE_BASE] + s->batches[SIDE_TARGET] > SIDES) {
		out->basis = BASIS_BATCHES;
		out->revisions = w->revisions;
		*i = weigh_batches(s, &level, out);
	} else {
		out->basis = BASIS_ALLOWANCE;
		*i = weigh_runs(s);
		out->is_clear = i->low > 0 || i->high < 0;
		*i = interval_widen(*i, w->noise.batch);
	}
	if (w->other_cpu)
		*i = interval_widen(*i, log(NOISE_MOST));
	out->is_calm = i->high - i->low <= 2 * w->noise.batch + ROUNDING;
	i->low -= fmax(queued, 0);
	i->high -= fmin(queued, 0);
	return NULL;
}

static struct error *weigh_scaled(struct scaled *s, struct weighed *out)
{
	const struct weighing *w = s->w;
	struct interval i;

	*out = (struct weighed){ BASIS_PAIRS, .base = w->base };
	if (w->evidence->paired)
		i = interval_widen(weigh_pairs(s, out), w->other_cpu ? log(NOISE_MOST) : 0);
	else
		TRY(weigh_unpaired(s, &i, out));
	out->margin = w->higher_is_better ? i.high - i.value : i.value - i.low;
	if (s->unit > 0)
		out->change = (struct interval){ percent_of(i.value * s->unit, out->base),
						 percent_of(i.low * s->unit, out->base),
						 percent_of(i.high * s->unit, out->base) };
	else
		out->change = interval_in_percent(i);
	return NULL;
}

struct error *weigh(const struct weighing *w, struct weighed *out)
{
	const struct side_values *of = w->evidence->of;
	double *room = calloc(2 * (of[SIDE_BASE].count + of[SIDE_TARGET].count) + w->revisions,
			      sizeof(*room));
	struct scaled s = { w, choose_unit(w), .earlier = room };
	struct error *err;

	if (!room)
		return error_nomem();
	for (size_t side = 0, used = w->revisions; side < SIDES; used += 2 * of[side++].count) {
		s.values[side] = room + used;
		s.centres[side] = room + used + of[side].count;
		s.count[side] = of[side].count;
		s.batches[side] = of[side].batches;
	}
	err = weigh_scaled(&s, out);
	free(room);
	return err;
}
