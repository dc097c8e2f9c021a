#include "compare/judge.h"

#include <math.h>

enum { RUNS_WORTH_ASKING = 1000 };

/* So that 100 to 102 is no more than 2%, however it is rounded. */
#define ROUNDING 1e-9

struct error *evidence_describe(const struct evidence *e, double (*centre)(double *, size_t),
				struct figures *out)
{
	double *copy = calloc(MAX(e->count[SIDE_BASE], e->count[SIDE_TARGET]), sizeof(*copy));

	if (!copy)
		return error_nomem();
	for (enum side s = 0; s < SIDES; s++) {
		memcpy(copy, e->values[s], e->count[s] * sizeof(*copy));
		out->value[s] = centre(copy, e->count[s]);
		out->runs[s] = e->count[s];
	}
	out->paired = e->paired;
	free(copy);
	return NULL;
}

struct error *evidence_shift(struct evidence *e, struct rank_test *test, double alpha,
			     struct shift *out)
{
	double *base = e->values[SIDE_BASE], *target = e->values[SIDE_TARGET];

	if (!e->paired)
		return stats_unpaired(test, base, e->count[SIDE_BASE], target,
				      e->count[SIDE_TARGET], alpha, out);
	for (size_t i = 0; i < e->count[SIDE_BASE]; i++)
		target[i] -= base[i];
	return stats_paired(test, target, e->count[SIDE_BASE], alpha, out);
}

static double in_percent(double shift, double base)
{
	return shift == 0 ? 0 : 100 * shift / fabs(base);
}

void figures_set_shift(struct figures *f, struct shift shift, double base)
{
	f->change = in_percent(shift.estimate, base);
	f->low = in_percent(shift.low, base);
	f->high = in_percent(shift.high, base);
}

static double floored(double percent)
{
	return isfinite(percent) ? fmax(percent, -100) : percent;
}

void figures_floor(struct figures *f)
{
	f->change = floored(f->change);
	f->low = floored(f->low);
	f->high = floored(f->high);
}

/* The change, turned so that more is worse. */
static struct shift harm_of(const struct figures *f, bool higher_is_better)
{
	return higher_is_better ? (struct shift){ -f->change, -f->high, -f->low } :
				  (struct shift){ f->change, f->low, f->high };
}

enum verdict judge_figures(const struct figures *f, bool higher_is_better, double threshold)
{
	struct shift harm = harm_of(f, higher_is_better);

	threshold += ROUNDING;
	if (harm.low > 0 && harm.estimate > threshold)
		return VERDICT_REGRESSION;
	if (harm.high < 0 && harm.estimate < -threshold)
		return VERDICT_IMPROVEMENT;
	if (harm.high <= threshold && harm.estimate >= -threshold)
		return VERDICT_UNCHANGED;
	return VERDICT_INCONCLUSIVE;
}

/* An interval shrinks with the root of the runs. This one must clear zero, or the threshold. */
static double runs_needed(const struct figures *f, struct shift harm, double threshold)
{
	double runs = (double)MIN(f->runs[SIDE_BASE], f->runs[SIDE_TARGET]);
	double room = fabs(harm.estimate) > threshold ?
			      fabs(harm.estimate) :
			      fmax(threshold - harm.estimate, threshold / 2);
	double excess = (harm.high - harm.low) / 2 / room;

	return 10 * ceil(runs * fmax(1.5, excess * excess) / 10);
}

struct error *advise(struct comparison *c, struct finding *f, bool higher_is_better,
		     double threshold, double alpha)
{
	const struct figures *fig = f->figures;
	struct shift harm = harm_of(fig, higher_is_better);
	const char *what = fig->paired ? "pairs" : "runs a side";
	size_t fewest = stats_fewest(fig->paired, alpha);
	double needed = runs_needed(fig, harm, threshold);

	if (isinf(harm.low) && isinf(harm.high) &&
	    MIN(fig->runs[SIDE_BASE], fig->runs[SIDE_TARGET]) < fewest)
		f->note =
			arena_printf(&c->arena, "too few runs; make at least %zu %s", fewest, what);
	else if (isfinite(harm.high - harm.low) && needed <= RUNS_WORTH_ASKING)
		f->note = arena_printf(&c->arena, "about %.0f %s would settle it", needed, what);
	else
		f->note = "too noisy; use a quieter machine, or raise --threshold";
	return f->note ? NULL : error_nomem();
}

struct error *doubt_cpus(struct comparison *c, struct finding *f, const struct match *match)
{
	if (!match->cpus[SIDE_BASE].len)
		return NULL;
	f->verdict = VERDICT_INCONCLUSIVE;
	f->note = "different CPUs; measure both on one machine";
	return comparison_remark(c,
				 arena_printf(&c->arena, "the base ran on %.*s, the target on %.*s",
					      STR_ARG(match->cpus[SIDE_BASE]),
					      STR_ARG(match->cpus[SIDE_TARGET])));
}
