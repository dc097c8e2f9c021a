#include "compare/metrics.h"

#include <fnmatch.h>
#include <math.h>

#include "compare/judge.h"

/*
 * A build takes too long to repeat ten times, and noise does not add half to
 * it. So much slower, and by so much, is a verdict even with too few runs.
 */
#define GROSS_RATIO 1.5
#define GROSS_NANOSECONDS 10e9

#define TICK_NANOSECONDS 4e6

/* A metric of a configuration that both sides have. */
struct contest {
	const struct match *match;
	struct series *series[SIDES]; /* NULL on a side that lacks it */
	struct evidence evidence;
	bool gated, exact;
};

struct yardstick {
	double base;	  /* what a change is a percentage of */
	double threshold; /* the percentage that matters */
};

struct judging {
	struct comparison *c;
	const struct matches *m;
	VEC(struct contest) contests;
	size_t tested[2]; /* how many need a test, among all and among the gated */
	struct rank_test test;
	struct arena arena;
};

static const struct series *either(const struct contest *k)
{
	return k->series[k->series[SIDE_BASE] ? SIDE_BASE : SIDE_TARGET];
}

/* Paired values stand at the places of their runs, with NAN for none, unless a run has several. */
static bool put_values(struct contest *k, const struct matches *m, enum side side)
{
	struct evidence *e = &k->evidence;

	e->count[side] = e->paired ? k->match->runs[side].len : 0;
	for (size_t i = 0; i < e->count[side]; i++)
		e->values[side][i] = NAN;
	vec_for_each(o, &k->series[side]->seen) {
		size_t place = m->place[side][o->run->index];

		if (place == NO_PLACE)
			continue;
		if (e->paired && !isnan(e->values[side][place]))
			return false;
		e->values[side][e->paired ? place : e->count[side]++] = o->value;
	}
	return true;
}

static bool keep_whole_pairs(struct evidence *e)
{
	double *base = e->values[SIDE_BASE], *target = e->values[SIDE_TARGET];
	size_t kept = 0;

	for (size_t i = 0; i < e->count[SIDE_BASE]; i++) {
		if (isnan(base[i]) || isnan(target[i]))
			continue;
		base[kept] = base[i];
		target[kept++] = target[i];
	}
	e->count[SIDE_BASE] = e->count[SIDE_TARGET] = kept;
	return kept;
}

static struct error *gather(struct judging *j, struct contest *k)
{
	struct evidence *e = &k->evidence;

	for (enum side s = 0; s < SIDES; s++) {
		e->values[s] = arena_calloc(
			&j->arena, k->series[s]->seen.len + k->match->runs[s].len, sizeof(double));
		if (!e->values[s])
			return error_nomem();
	}
	e->paired = k->match->paired;
	if (e->paired && put_values(k, j->m, SIDE_BASE) && put_values(k, j->m, SIDE_TARGET) &&
	    keep_whole_pairs(e))
		return NULL;
	e->paired = false;
	put_values(k, j->m, SIDE_BASE);
	put_values(k, j->m, SIDE_TARGET);
	return NULL;
}

static bool has_values(const struct contest *k)
{
	return k->series[SIDE_BASE] && k->series[SIDE_TARGET] && k->evidence.count[SIDE_BASE] &&
	       k->evidence.count[SIDE_TARGET];
}

struct value_range {
	double least, most;
};

static struct value_range range_of(const struct evidence *e, enum side side)
{
	struct value_range r = { INFINITY, -INFINITY };

	for (size_t i = 0; i < e->count[side]; i++)
		r = (struct value_range){ fmin(r.least, e->values[side][i]),
					  fmax(r.most, e->values[side][i]) };
	return r;
}

static bool is_exact(const struct contest *k)
{
	for (enum side s = 0; s < SIDES; s++) {
		struct value_range r = range_of(&k->evidence, s);

		if (k->series[s]->noisy || r.least != r.most)
			return false;
	}
	return true;
}

static struct error *is_gated(struct judging *j, const struct series *s, bool *gated)
{
	const char *full = arena_printf(&j->arena, "%s/%s", s->config->name.ptr, s->name.ptr);

	if (!full)
		return error_nomem();
	*gated = !j->c->gate->globs.len;
	vec_for_each(glob, &j->c->gate->globs)
		*gated |= !fnmatch(*glob, s->name.ptr, 0) || !fnmatch(*glob, full, 0);
	return NULL;
}

static struct error *add_contest(struct judging *j, enum side side, struct series *series)
{
	enum side other = side == SIDE_BASE ? SIDE_TARGET : SIDE_BASE;
	struct contest k = { .match = match_of(j->m, side, series->config) };

	if (!match_is_whole(k.match))
		return NULL;
	k.series[side] = series;
	TRY(metrics_find(&j->m->side[other]->metrics, k.match->config[other], series->name,
			 &k.series[other]));
	if (side == SIDE_TARGET && k.series[SIDE_BASE])
		return NULL;
	TRY(is_gated(j, series, &k.gated));
	if (k.series[other])
		TRY(gather(j, &k));
	k.exact = has_values(&k) && is_exact(&k);
	if (has_values(&k) && !k.exact) {
		j->tested[false]++;
		j->tested[true] += k.gated;
	}
	return vec_push(&j->contests, k) ? NULL : error_nomem();
}

/* Noise multiplies, so ratios are compared wherever they exist. */
static struct error *estimate(struct judging *j, struct contest *k, double alpha, double base,
			      struct figures *f)
{
	struct evidence *e = &k->evidence;
	double least = fmin(range_of(e, SIDE_BASE).least, range_of(e, SIDE_TARGET).least);
	bool positive = least > 0;
	struct shift shift;

	if (base == 0)
		base = stats_mean(e->values[SIDE_BASE], e->count[SIDE_BASE]);
	for (enum side s = 0; positive && s < SIDES; s++)
		for (size_t i = 0; i < e->count[s]; i++)
			e->values[s][i] = log(e->values[s][i]);
	TRY(evidence_shift(e, &j->test, alpha, &shift));
	if (positive && isfinite(shift.low))
		shift.low = expm1(shift.low);
	if (positive)
		shift = (struct shift){ expm1(shift.estimate), shift.low, expm1(shift.high) };
	figures_set_shift(f, shift, positive ? 1 : base);
	if (least == 0)
		figures_floor(f);
	return NULL;
}

static bool is_grossly_above(struct value_range a, struct value_range b)
{
	return a.least >= GROSS_RATIO * b.most && a.least - b.most >= GROSS_NANOSECONDS;
}

static enum verdict judge_grossly(const struct contest *k, bool higher_is_better)
{
	struct value_range base = range_of(&k->evidence, SIDE_BASE);
	struct value_range target = range_of(&k->evidence, SIDE_TARGET);
	bool rose = is_grossly_above(target, base);

	if (either(k)->unit.dimension != DIMENSION_TIME ||
	    !(rose || is_grossly_above(base, target)))
		return VERDICT_INCONCLUSIVE;
	return rose != higher_is_better ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
}

/*
 * The kernel splits CPU time into user and system by its ticks, so the smaller
 * part is mostly noise, and often nothing. The threshold of either is a share of
 * their sum, and that of the smaller is at least a tick.
 */
static struct error *fit_to_cpu_time(struct judging *j, const struct contest *k,
				     struct yardstick *y)
{
	const struct series *part = k->series[SIDE_BASE];
	bool is_user = str_is(part->name, "user-time");
	double own = y->base;
	struct summary rest;
	struct series *other;

	if ((!is_user && !str_is(part->name, "system-time")) ||
	    part->unit.dimension != DIMENSION_TIME)
		return NULL;
	TRY(metrics_find(&j->m->side[SIDE_BASE]->metrics, part->config,
			 is_user ? STR("system-time") : STR("user-time"), &other));
	if (!other)
		return NULL;
	TRY(series_summarize(other, &rest));
	if (!(rest.median > 0 && own >= 0))
		return NULL;
	if (own == 0)
		y->base = rest.median;
	y->threshold *= (own + rest.median) / y->base;
	if (own < rest.median)
		y->threshold = fmax(y->threshold, 100 * TICK_NANOSECONDS / y->base);
	return NULL;
}

static struct error *judge_noisy(struct judging *j, struct contest *k, struct finding *f,
				 bool higher_is_better)
{
	const struct figures *fig = f->figures;
	const struct gate *gate = j->c->gate;
	struct yardstick y = { fig->value[SIDE_BASE], gate->threshold };
	double alpha = alpha_among(gate, j->tested[k->gated]);
	enum verdict gross = judge_grossly(k, higher_is_better);

	TRY(fit_to_cpu_time(j, k, &y));
	TRY(estimate(j, k, alpha, y.base, f->figures));
	f->verdict = judge_figures(fig, higher_is_better, y.threshold);
	if (gross != VERDICT_INCONCLUSIVE && isinf(fig->high) && fabs(fig->change) > y.threshold) {
		f->verdict = gross;
		f->note = "too few runs to test, but beyond any noise";
	} else if (f->verdict == VERDICT_INCONCLUSIVE) {
		TRY(advise(j->c, f, higher_is_better, y.threshold, alpha));
	} else if (f->verdict != VERDICT_UNCHANGED && !fig->paired && either(k)->noisy) {
		TRY(comparison_remark(j->c,
				      "the runs were not made in pairs, so a machine that "
				      "drifted looks like a change; pcapture --base pairs them"));
	}
	if (!f->note && y.base != fig->value[SIDE_BASE] && fig->change != 0)
		f->note = "in percent of all CPU time";
	else if (f->verdict == VERDICT_UNCHANGED && fabs(fig->change) > gate->threshold + 0.05)
		f->note = "small beside all CPU time";
	return doubt_cpus(j->c, f, k->match);
}

static struct error *judge_values(struct judging *j, struct contest *k, struct finding *f)
{
	const struct series *base = k->series[SIDE_BASE], *target = k->series[SIDE_TARGET];
	bool higher_is_better = base->higher_is_better || target->higher_is_better;
	struct figures *fig = f->figures;
	double change;

	TRY(evidence_describe(&k->evidence, stats_median, fig));
	if (strcmp(base->unit.name, target->unit.name)) {
		fig->value[SIDE_TARGET] = NAN;
		f->verdict = VERDICT_INCONCLUSIVE;
		f->note = arena_printf(&j->c->arena, "'%s' does not convert to '%s'; use one unit",
				       target->given_unit.ptr, base->given_unit.ptr);
		return f->note ? NULL : error_nomem();
	}
	if (k->exact) {
		fig->exact = true;
		change = fig->value[SIDE_TARGET] - fig->value[SIDE_BASE];
		figures_set_shift(fig, (struct shift){ change, change, change },
				  fig->value[SIDE_BASE]);
		f->verdict = judge_figures(fig, higher_is_better, j->c->gate->threshold);
	} else {
		TRY(judge_noisy(j, k, f, higher_is_better));
	}
	if (!isnan(fig->change))
		f->badness = higher_is_better ? -fig->change : fig->change;
	return NULL;
}

static struct error *judge_absence(const struct contest *k, struct finding *f)
{
	bool has[SIDES] = { false, false };

	for (enum side s = 0; s < SIDES; s++) {
		const struct series *series = k->series[s];
		struct summary sum;

		if (series && series->absent.len)
			f->note = series->absent.ptr;
		if (!series || !series->seen.len ||
		    (k->evidence.values[s] && !k->evidence.count[s]))
			continue;
		TRY(series_summarize(series, &sum));
		has[s] = true;
		f->figures->unit = series->unit;
		f->figures->given_unit = series->given_unit;
		f->figures->value[s] = sum.median;
		f->figures->runs[s] = series->seen.len;
	}
	f->verdict = has[SIDE_BASE]   ? VERDICT_MISSING :
		     has[SIDE_TARGET] ? VERDICT_NEW :
					VERDICT_INCONCLUSIVE;
	return NULL;
}

static struct error *judge(struct judging *j, struct contest *k)
{
	struct finding *f =
		finding_add(j->c, FINDING_METRIC, match_label(k->match), either(k)->name);

	if (!f)
		return error_nomem();
	f->gated = k->gated;
	f->figures->unit = either(k)->unit;
	f->figures->given_unit = either(k)->given_unit;
	return has_values(k) ? judge_values(j, k, f) : judge_absence(k, f);
}

static struct error *judge_all(struct judging *j)
{
	bool any_gated = false;

	for (enum side s = 0; s < SIDES; s++) {
		const struct metrics *metrics = &j->m->side[s]->metrics;

		for (size_t i = 0; i < metrics_len(metrics); i++)
			TRY(add_contest(j, s, metrics_at(metrics, i)));
	}
	vec_for_each(k, &j->contests) {
		any_gated |= k->gated;
		TRY(judge(j, k));
	}
	if (j->contests.len && !any_gated)
		return error_new("--gate matches no metric; there is '%s', for one",
				 either(j->contests.items)->name.ptr);
	return NULL;
}

struct error *compare_metrics(struct comparison *c, const struct matches *m)
{
	struct judging j = { .c = c, .m = m };
	struct error *err = judge_all(&j);

	vec_release(&j.contests);
	arena_release(&j.arena);
	return err;
}
