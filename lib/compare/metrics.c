#include "compare/metrics.h"

#include "stats/summary.h"
#include "stream/event-name.h"

/* A change must be this much more than the margin to be caught nine times in ten, not five. */
#define SURELY 1.3

/* Of many pairs, so many are left by estimate_centre(). */
#define TRIMMED_SHARE 0.6

/* Work that takes a fifth of the time has more likely been left out than made faster. */
#define IMPLAUSIBLE_GAIN 5

enum {
	PAIRS_TO_JUDGE_NOISE = 5,
	PAIRS_WORTH_ASKING = 1000,
	REVISIONS_TO_LEARN_FROM = 3, /* in fewer, a step cannot be told from noise */
};

/* A metric of a benchmark that both sides have. */
struct metric_pair {
	const struct match *match;
	const struct series *series[SIDES]; /* NULL on a side that lacks it */
	struct evidence evidence;
	double until;	       /* that of its match */
	const uint64_t *among; /* how many share its chance of error; NULL if it takes none */
	bool gated, is_aside;
};

struct metric_pairs {
	struct comparison *c;
	const struct matches *m;
	VEC(struct metric_pair) all;
	struct strmap families; /* of metrics that share a chance of error, with their numbers */
	struct buf key;
	VEC(double) scratch;
};

static const struct series *either(const struct metric_pair *p)
{
	return p->series[p->series[SIDE_BASE] ? SIDE_BASE : SIDE_TARGET];
}

static bool is_gated(const struct gate *gate, const struct series *s)
{
	return gate->globs.len ? gate_admits(gate, s->config->name, s->name) :
				 !metric_is_about_machine(s);
}

static bool is_wall_time(const struct series *s)
{
	return event_kind(s->name) == EVENT_WALL_TIME;
}

/* A capture that ran until it knew has spent the whole chance of error on its own metrics. */
static struct error *join_family(struct metric_pairs *j, struct metric_pair *p)
{
	struct strmap_entry *family;

	buf_clear(&j->key);
	buf_puts(&j->key, !p->gated ? "ungated " : p->is_aside ? "side " : "main ");
	if (!isnan(p->until))
		buf_put_str(&j->key, p->match->runs[SIDE_TARGET].items[0]->batch);
	family = j->key.failed ? NULL : strmap_intern(&j->families, buf_str(&j->key), NULL);
	if (!family)
		return error_nomem();
	family->number++;
	p->among = &family->number;
	return NULL;
}

static struct error *add_pair(struct metric_pairs *j, struct metric_pair p, enum side side,
			      const struct series *series)
{
	enum side other = side == SIDE_BASE ? SIDE_TARGET : SIDE_BASE;
	const struct side_values *of = p.evidence.of;
	struct series *partner;

	TRY(metrics_find(&j->m->side[other]->metrics, p.match->config[other], series->name,
			 &partner));
	if (side == SIDE_TARGET && partner)
		return NULL;
	p.series[side] = series;
	p.series[other] = partner;
	p.gated = is_gated(j->c->gate, series);
	p.is_aside &= !is_wall_time(series);
	TRY(evidence_gather(&p.evidence, p.match, p.series, &j->c->arena));

	/* It belongs to another command of that name. */
	if (!of[SIDE_BASE].count && !of[SIDE_TARGET].count && series->seen.len)
		return NULL;
	if (partner && evidence_is_whole(&p.evidence) && !evidence_is_exact(&p.evidence, p.series))
		TRY(join_family(j, &p));
	return vec_push(&j->all, p) ? NULL : error_nomem();
}

static struct error *add_pairs(struct metric_pairs *j, const struct match *match)
{
	struct metric_pair p = { .match = match, .until = match_until(match) };

	vec_for_each(s, &match->config[SIDE_BASE]->series)
		p.is_aside |= is_wall_time(*s) && is_gated(j->c->gate, *s);
	for (enum side side = 0; side < SIDES; side++)
		vec_for_each(s, &match->config[side]->series)
			TRY(add_pair(j, p, side, *s));
	return NULL;
}

static struct error *find_median(struct metric_pairs *j, const struct side_values *v,
				 double *median)
{
	if (!vec_reserve(&j->scratch, v->count + 1))
		return error_nomem();
	memcpy(j->scratch.items, v->values, v->count * sizeof(*v->values));
	*median = stats_median(j->scratch.items, v->count);
	return NULL;
}

/*
 * The kernel splits CPU time into user and system by its ticks, so the smaller
 * part is mostly noise, and often nothing. Each is judged as a share of their sum.
 */
static struct error *find_offset(struct metric_pairs *j, const struct metric_pair *p,
				 double *offset)
{
	const struct series *part = p->series[SIDE_BASE];
	enum event_kind kind = event_kind(part->name);
	struct series *rest;
	struct evidence e;

	if (kind != EVENT_USER_TIME && kind != EVENT_SYSTEM_TIME)
		return NULL;
	TRY(metrics_find(&j->m->side[SIDE_BASE]->metrics, part->config,
			 kind == EVENT_USER_TIME ? STR("system-time") : STR("user-time"), &rest));
	if (!rest)
		return NULL;
	TRY(evidence_gather(&e, p->match, (const struct series *[]){ rest, NULL }, &j->c->arena));
	TRY(find_median(j, &e.of[SIDE_BASE], offset));
	*offset = fmax(*offset, 0);
	return NULL;
}

/* Only revisions on the base's own model of CPU tell what it does. */
static struct error *find_earlier(struct metric_pairs *j, const struct metric_pair *p,
				  struct weighing *w)
{
	const struct run *run = p->match->runs[SIDE_BASE].items[0];
	struct history *h = &j->c->history;
	const struct metric_history *past;
	double batches = 0;

	TRY(comparison_read_history(j->c, j->m->side[SIDE_BASE]));
	past = history_find_metric(h, run, either(p)->name);
	if (!past)
		return NULL;
	j->scratch.len = 0;
	vec_for_each(point, &past->points) {
		if (point->revision == h->revisions.len - 1 ||
		    (w->noise.follows_cpu &&
		     !str_eq(point->platform->part[PLATFORM_CPU], run->cpu)))
			continue;
		if (!vec_push(&j->scratch, point->value))
			return error_nomem();
		batches += point->batches;
	}
	if (j->scratch.len >= REVISIONS_TO_LEARN_FROM) {
		w->earlier = j->scratch.items;
		w->revisions = j->scratch.len;
		w->batches_each = batches / (double)w->revisions;
	}
	j->scratch.len = 0;
	return NULL;
}

static struct interval harm_of(const struct figures *f)
{
	struct interval change = { f->change, f->low, f->high };

	return f->higher_is_better ? interval_negate(change) : change;
}

/* From a change in the value plus its offset to one in the value alone. */
static double stretch_of(const struct weighing *w, const struct weighed *found)
{
	return w->offset > 0 && found->base > 0 ? (found->base + w->offset) / found->base : 1;
}

/* The error shrinks with the root of the pairs, and at first Student's t shrinks faster still. */
static double margin_with(const struct weighing *w, const struct weighed *found, double pairs)
{
	double now = (double)w->evidence->of[SIDE_BASE].count;
	struct estimate e = { 0, found->error * sqrt(now / pairs), TRIMMED_SHARE * pairs };

	return estimate_interval(e, alpha_among(w->confidence, w->among), w->sequential).high;
}

/* The interval must clear zero, or the threshold. */
static struct error *advise_on_pairs(struct comparison *c, struct finding *f,
				     const struct weighing *w, const struct weighed *found,
				     double threshold)
{
	double harm = harm_of(f->figures).value, stretch = stretch_of(w, found);
	double room = fabs(harm) > threshold ? fabs(harm) : fmax(threshold - harm, threshold / 2);
	size_t pairs = f->figures->runs[SIDE_BASE];

	if (pairs < PAIRS_TO_JUDGE_NOISE)
		return finding_note(c, f, "too few pairs to tell");
	while ((pairs = (pairs + pairs / 2 + 9) / 10 * 10) <= PAIRS_WORTH_ASKING)
		if (SURELY * margin_with(w, found, (double)pairs) < log1p(room / stretch / 100))
			return finding_note(c, f, "about %zu pairs would settle it", pairs);
	return finding_note(c, f, "too noisy; try a quieter machine, or pcapture --simulate");
}

/* Says what would settle an inconclusive finding. */
static struct error *advise(struct comparison *c, struct finding *f, const struct weighing *w,
			    const struct weighed *found, double threshold)
{
	const size_t *runs = f->figures->runs;

	if (w->other_cpu)
		return finding_note(c, f, "different CPUs; measure both on one machine");
	if (found->basis == BASIS_PAIRS)
		return advise_on_pairs(c, f, w, found, threshold);
	if (found->is_clear) {
		f->is_suspect = harm_of(f->figures).value > 0;
		TRY(comparison_remark(
			c, "one batch a side cannot tell a change from the noise between batches; "
			   "make pairs with pcapture --base, or state that noise with --noise"));
		return finding_note(c, f, "clearly %s, but batches can differ so much",
				    f->is_suspect ? "worse" : "better");
	}
	if (found->basis == BASIS_BATCHES)
		return finding_note(c, f,
				    "within the noise between batches; pairs would settle it");
	if (MIN(runs[SIDE_BASE], runs[SIDE_TARGET]) < PAIRS_TO_JUDGE_NOISE)
		return finding_note(c, f, "too few runs to tell");
	return finding_note(c, f, "within the noise of the runs; pairs would settle it");
}

/* Without pairs, harm of a few percent can never be ruled out. It is enough that none shows. */
static bool shows_no_harm(const struct figures *f, const struct weighing *w,
			  const struct weighed *found, double threshold)
{
	if (f->change == 0 && !w->noise.follows_cpu)
		return true;
	return found->is_calm && harm_of(f).value <= threshold &&
	       (!found->is_clear || fabs(f->change) <= threshold);
}

static struct error *conclude(struct comparison *c, struct finding *f, const struct weighing *w,
			      const struct weighed *found)
{
	struct figures *fig = f->figures;
	double level = found->base + w->offset, stretch = stretch_of(w, found);
	double threshold =
		stretch *
		(level > 0 ? fmax(fig->threshold, 100 * w->noise.grain / level) : fig->threshold);
	double needed = fmax(SURELY * found->margin,
			     log1p(threshold / stretch / 100) + (SURELY - 1) * found->margin);

	fig->value[SIDE_BASE] = found->base;
	fig->basis = found->basis;
	fig->revisions = found->revisions;
	fig->detectable = stretch * 100 * expm1(needed);
	figures_set_change(fig, (struct interval){ stretch * found->change.value,
						   stretch * found->change.low,
						   stretch * found->change.high });
	if (fig->value[SIDE_BASE] >= 0 && fig->value[SIDE_TARGET] >= 0)
		figures_floor(fig);
	f->verdict = verdict_of_trend(interval_trend(harm_of(fig), threshold));
	if (f->verdict == VERDICT_INCONCLUSIVE && shows_no_harm(fig, w, found, threshold))
		f->verdict = VERDICT_UNCHANGED;
	if (f->verdict == VERDICT_INCONCLUSIVE)
		TRY(advise(c, f, w, found, threshold));
	if (w->offset > 0 && found->base == 0 && fig->change != 0)
		return finding_note(c, f, "in percent of all CPU time");
	if (f->verdict == VERDICT_UNCHANGED && harm_of(fig).value > fig->threshold + 0.05)
		return finding_note(c, f, "too little to measure");
	return NULL;
}

static struct error *judge_measured(struct metric_pairs *j, const struct metric_pair *p,
				    struct finding *f)
{
	const struct str *cpus = p->match->cpus;
	struct weighing w = { .evidence = &p->evidence,
			      .confidence = j->c->gate->confidence,
			      .among = *p->among,
			      .base = f->figures->value[SIDE_BASE],
			      .sequential = !isnan(p->until),
			      .higher_is_better = f->figures->higher_is_better };
	struct weighed found;

	TRY(find_offset(j, p, &w.offset));
	w.noise = noise_of(either(p), w.base + w.offset, j->c->gate->noise);
	w.other_cpu = w.noise.follows_cpu && cpus[SIDE_BASE].len;
	if (w.other_cpu)
		TRY(comparison_remark(
			j->c, arena_printf(&j->c->arena, "the base ran on %s, the target on %s",
					   cpus[SIDE_BASE].ptr, cpus[SIDE_TARGET].ptr)));
	if (!p->evidence.paired)
		TRY(find_earlier(j, p, &w));
	TRY(weigh(&w, &found));
	return conclude(j->c, f, &w, &found);
}

static void judge_exact(struct finding *f)
{
	struct figures *fig = f->figures;
	double change =
		percent_of(fig->value[SIDE_TARGET] - fig->value[SIDE_BASE], fig->value[SIDE_BASE]);

	figures_set_change(fig, (struct interval){ change, change, change });
	fig->detectable = fig->threshold;
	f->verdict = verdict_of_trend(interval_trend(harm_of(fig), fig->threshold));
}

static struct error *add_caveats(struct comparison *c, const struct metric_pair *p,
				 struct finding *f)
{
	const struct figures *fig = f->figures;
	double counted = fmin(p->series[SIDE_BASE]->counted, p->series[SIDE_TARGET]->counted);
	double gain = pow(1 + fig->change / 100, fig->higher_is_better ? 1 : -1);

	if (counted < 0.999)
		TRY(finding_note(c, f, "scaled up from %.1f%% of the time", 100 * counted));
	if (f->verdict != VERDICT_IMPROVEMENT || f->is_aside || !(gain >= IMPLAUSIBLE_GAIN) ||
	    !(fig->unit.timed || str_ends(f->name, "instructions")))
		return NULL;
	TRY(finding_note(c, f, "suspiciously fast"));
	return comparison_remark(c, "a gain of five times or more is suspicious; check that the "
				    "target still does all its work");
}

static struct error *judge_change(struct metric_pairs *j, const struct metric_pair *p,
				  struct finding *f)
{
	const struct series *base = p->series[SIDE_BASE], *target = p->series[SIDE_TARGET];
	const struct metric_limit *own =
		limit_for(&j->c->gate->thresholds, base->config->name, base->name);
	struct figures *fig = f->figures;

	if (strcmp(base->unit.name, target->unit.name) != 0) {
		fig->value[SIDE_TARGET] = NAN;
		f->verdict = VERDICT_INCONCLUSIVE;
		return finding_note(j->c, f, "'%s' does not convert to '%s'; use one unit",
				    target->given_unit.ptr, base->given_unit.ptr);
	}
	for (enum side s = 0; s < SIDES; s++) {
		fig->values[s] = p->evidence.of[s].values;
		fig->batches[s] = p->evidence.of[s].batches;
	}
	fig->paired = p->evidence.paired;
	fig->higher_is_better = base->higher_is_better || target->higher_is_better;
	fig->threshold = own ? own->value : gate_threshold(j->c->gate, p->until);
	if (p->among)
		TRY(judge_measured(j, p, f));
	else
		judge_exact(f);
	if (!isnan(fig->change))
		f->badness = harm_of(fig).value;
	return add_caveats(j->c, p, f);
}

static void judge_absence(const struct metric_pair *p, struct finding *f)
{
	for (enum side s = 0; s < SIDES; s++)
		if (p->series[s] && p->series[s]->absent.len)
			f->note = p->series[s]->absent.ptr;
	f->verdict = f->figures->runs[SIDE_BASE]   ? VERDICT_MISSING :
		     f->figures->runs[SIDE_TARGET] ? VERDICT_NEW :
						     VERDICT_INCONCLUSIVE;
}

static struct error *judge(struct metric_pairs *j, const struct metric_pair *p)
{
	const struct series *shown = p->evidence.of[SIDE_BASE].count || !p->series[SIDE_TARGET] ?
					     either(p) :
					     p->series[SIDE_TARGET];
	struct finding *f = finding_add(j->c, FINDING_METRIC, p->match->label, shown->name);

	if (!f)
		return error_nomem();
	f->gated = p->gated;
	f->is_aside = p->is_aside;
	f->figures->unit = shown->unit;
	f->figures->given_unit = shown->given_unit;
	for (enum side s = 0; s < SIDES; s++) {
		f->figures->runs[s] = p->evidence.of[s].count;
		TRY(find_median(j, &p->evidence.of[s], &f->figures->value[s]));
	}
	if (evidence_is_whole(&p->evidence))
		return judge_change(j, p, f);
	judge_absence(p, f);
	return NULL;
}

static struct error *judge_all(struct metric_pairs *j)
{
	vec_for_each(match, &j->m->all)
		if (match_is_whole(match))
			TRY(add_pairs(j, match));
	vec_for_each(p, &j->all)
		TRY(judge(j, p));
	return NULL;
}

struct error *compare_metrics(struct comparison *c, const struct matches *m)
{
	struct metric_pairs j = { .c = c, .m = m };
	struct error *err = judge_all(&j);

	vec_release(&j.all);
	vec_release(&j.scratch);
	strmap_release(&j.families);
	buf_release(&j.key);
	return err;
}
