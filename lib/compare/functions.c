#include "compare/functions.h"

#include <math.h>

#include "compare/joint.h"
#include "compare/judge.h"
#include "model/quality.h"

#define LEAST_SHARE 0.005 /* of both profiles together; a smaller function is not compared */
#define NEARLY_ALL 0.95

/* In percent. Both sides leave the same time unsampled, so that matters least. */
enum { FLAW_WORTH_SAYING = 5, UNCOVERED_WORTH_SAYING = 20 };

enum scope { SCOPE_SELF, SCOPE_SUBTREE, SCOPES };

/* One function in one scope. */
struct suspect {
	double weight;	  /* in an average run of each side, added */
	double noise;	  /* the variance that sampling gives to the change in its mean */
	double *values;	  /* for each run, the base's first; NULL if it is too small to compare */
	const void *last; /* recursion counts once */
	int trend;	  /* 1 if it regressed, -1 if it improved */
};

struct inquiry {
	struct comparison *c;
	const struct match *match;
	struct joint joint;
	struct suspect (*suspects)[SCOPES]; /* by joint function */
	size_t compared[SCOPES];
	struct rank_test test;
	struct arena arena;
	struct buf path;
};

/* The next suspect that @stack counts towards, from *@step = 0; @token stands for this visit. */
static struct suspect *next_suspect(struct inquiry *q, enum side side, const struct stack *stack,
				    const void *token, size_t *step)
{
	while (*step <= stack->depth) {
		size_t level = *step == stack->depth ? stack->self : *step;
		enum scope scope = (*step)++ == stack->depth ? SCOPE_SELF : SCOPE_SUBTREE;
		struct suspect *s = &q->suspects[joint_frame(&q->joint, side, stack, level)][scope];

		if (s->last != token) {
			s->last = token;
			return s;
		}
	}
	return NULL;
}

static size_t run_count(const struct inquiry *q, enum side side)
{
	return q->match->runs[side].len;
}

static struct error *choose_suspects(struct inquiry *q)
{
	double least = LEAST_SHARE * (q->joint.total[SIDE_BASE] + q->joint.total[SIDE_TARGET]);
	struct suspect *s;

	vec_for_each(share, &q->joint.shares) {
		for (size_t step = 0;
		     (s = next_suspect(q, share->side, share->stack, share, &step));) {
			s->weight += share->weight;
			s->noise += share_variance(share);
		}
	}
	for (size_t i = 0; i < q->joint.functions.len * SCOPES; i++) {
		s = &q->suspects[i / SCOPES][i % SCOPES];
		if (s->weight <= 0 || s->weight < least)
			continue;
		s->values =
			arena_calloc(&q->arena, run_count(q, SIDE_BASE) + run_count(q, SIDE_TARGET),
				     sizeof(double));
		if (!s->values)
			return error_nomem();
		q->compared[i % SCOPES]++;
	}
	return NULL;
}

static void weigh_run(struct inquiry *q, enum side side, const struct run *run, size_t column)
{
	const struct view *v = &q->c->views[side];

	vec_for_each(t, &run->tallies) {
		const struct stack *stack = profile_stack(v->profile, t->stack);
		struct suspect *s;

		if (!view_admits(v, stack))
			continue;
		for (size_t step = 0; (s = next_suspect(q, side, stack, t, &step));)
			if (s->values)
				s->values[column] += (double)t->period;
	}
}

/* For too few runs to rank: the change in the mean, against sampling or the spread that shows. */
static struct shift shift_of_means(const struct suspect *s, const struct evidence *e, double alpha)
{
	double change = 0, spread = 0, freedom = 0, z = critical_z(alpha), margin;

	for (enum side side = 0; side < SIDES; side++) {
		size_t n = e->count[side];

		change += (side == SIDE_BASE ? -1 : 1) * stats_mean(e->values[side], n);
		spread += n > 1 ? stats_variance(e->values[side], n) / (double)n : 0;
		freedom += (double)n - 1;
	}
	margin = z * sqrt(s->noise);
	if (freedom > 0) /* the first terms of Student's t */
		margin = fmax(margin, z * (1 + (z * z + 1) / (4 * freedom)) * sqrt(spread));
	return (struct shift){ change, change - margin, change + margin };
}

/*
 * A function has few samples in a run, so its median moves in coarse steps. Ranks
 * give only the interval, and trimmed means the change.
 */
static struct error *estimate(struct inquiry *q, struct suspect *s, double alpha, struct finding *f)
{
	size_t n = run_count(q, SIDE_BASE);
	struct evidence e = { { s->values, s->values + n },
			      { n, run_count(q, SIDE_TARGET) },
			      q->match->paired };
	struct shift by_means = shift_of_means(s, &e, alpha), shift;
	double mean = stats_mean(s->values, n), *value = f->figures->value, change;

	TRY(evidence_describe(&e, stats_trimmed_mean, f->figures));
	TRY(evidence_shift(&e, &q->test, alpha, &shift));
	if (isinf(shift.high))
		shift = by_means;
	change = value[SIDE_TARGET] - value[SIDE_BASE];
	shift = (struct shift){ change, fmin(shift.low, change), fmax(shift.high, change) };
	figures_set_shift(f->figures, shift, value[SIDE_BASE] > 0 ? value[SIDE_BASE] : mean);
	figures_floor(f->figures);
	f->badness = change;
	return NULL;
}

/* Everything is under main, and a leaf's subtree is itself. */
static bool subtree_repeats(const struct inquiry *q, const struct suspect s[SCOPES])
{
	double all = q->joint.total[SIDE_BASE] + q->joint.total[SIDE_TARGET];

	return s[SCOPE_SUBTREE].weight >= NEARLY_ALL * all ||
	       s[SCOPE_SELF].weight >= NEARLY_ALL * s[SCOPE_SUBTREE].weight;
}

static struct error *judge(struct inquiry *q, uint32_t id, enum scope scope)
{
	const struct function *function = &q->joint.functions.items[id];
	struct comparison *c = q->c;
	struct finding *f = finding_add(c, scope == SCOPE_SELF ? FINDING_FUNCTION : FINDING_SUBTREE,
					match_label(q->match), function->name);

	if (!f)
		return error_nomem();
	f->dso = function->dso;
	f->repeats = scope == SCOPE_SUBTREE && subtree_repeats(q, q->suspects[id]);
	if (c->views[SIDE_TARGET].event->timed) {
		f->figures->given_unit = STR("ns");
		f->figures->unit = unit_parse(STR("ns"));
	}
	TRY(estimate(q, &q->suspects[id][scope], alpha_among(c->gate, q->compared[scope]), f));
	f->verdict = judge_figures(f->figures, false, c->gate->threshold);
	TRY(doubt_cpus(c, f, q->match));
	q->suspects[id][scope].trend =
		(f->verdict == VERDICT_REGRESSION) - (f->verdict == VERDICT_IMPROVEMENT);
	if (scope != SCOPE_SELF || f->verdict != VERDICT_REGRESSION)
		return NULL;
	TRY(joint_blame_path(&q->joint, id, &q->path));
	f->path = arena_str(&c->arena, buf_str(&q->path)).ptr;
	return f->path ? NULL : error_nomem();
}

static struct error *plant(struct inquiry *q, struct str label)
{
	struct callpaths *paths = &q->c->paths;

	TRY(joint_plant(&q->joint, label, paths));
	vec_for_each(f, &paths->functions) {
		uint32_t id;

		if (!f->trend && joint_find(&q->joint, &f->function, &id))
			f->trend = q->suspects[id][SCOPE_SUBTREE].trend;
	}
	return buf_error(&q->joint.key);
}

static struct error *inquire(struct inquiry *q, bool is_alone)
{
	size_t column = 0;

	TRY(joint_build(&q->joint, q->match, q->c->views));
	q->suspects = arena_calloc(&q->arena, q->joint.functions.len + 1, sizeof(*q->suspects));
	if (!q->suspects)
		return error_nomem();
	TRY(choose_suspects(q));
	for (enum side s = 0; s < SIDES; s++)
		vec_for_each(run, &q->match->runs[s])
			weigh_run(q, s, *run, column++);
	for (enum scope scope = 0; scope < SCOPES; scope++)
		for (uint32_t id = 0; id < q->joint.functions.len; id++)
			if (q->suspects[id][scope].values)
				TRY(judge(q, id, scope));
	if (!q->c->gate->wants_tree)
		return NULL;
	return plant(q, is_alone ? STR("") : match_label(q->match));
}

static bool was_sampled(const runvec *runs)
{
	vec_for_each(run, runs)
		if ((*run)->tallies.len)
			return true;
	return false;
}

static struct error *compare_match(struct comparison *c, const struct matches *m,
				   const struct match *match)
{
	struct inquiry q = { .c = c, .match = match };
	struct error *err;

	if (!was_sampled(&match->runs[SIDE_BASE]) || !was_sampled(&match->runs[SIDE_TARGET]))
		return NULL;
	err = inquire(&q, m->all.len == 1);
	joint_release(&q.joint);
	arena_release(&q.arena);
	buf_release(&q.path);
	return err;
}

static struct error *remark_on_quality(struct comparison *c, enum side side)
{
	struct quality q = { 0 };
	struct error *err = quality_assess(&q, &c->views[side]);

	for (enum flaw f = 0; !err && f < FLAWS; f++)
		if (q.advice[f] && q.percent[f] >= (f == FLAW_UNCOVERED ? UNCOVERED_WORTH_SAYING :
									  FLAW_WORTH_SAYING))
			err = comparison_remark(c,
						arena_printf(&c->arena, "in the %s, %s",
							     side == SIDE_BASE ? "base" : "target",
							     q.advice[f]));
	quality_release(&q);
	return err;
}

/* Both are NULL unless the two sides sampled the same event. */
static struct error *choose_events(struct comparison *c, const struct matches *m,
				   const struct sampled_event *events[SIDES])
{
	const struct measured *base = m->side[SIDE_BASE];
	const struct profile *target = &m->side[SIDE_TARGET]->profile;
	const char *name = base->selection->event;
	const struct sampled_event *first = profile_event(&base->profile, name);
	const struct sampled_event *second = profile_event(target, first ? first->name.ptr : name);

	events[SIDE_BASE] = second ? first : NULL;
	events[SIDE_TARGET] = first ? second : NULL;
	if (name && !events[SIDE_BASE])
		return error_new("the %s has no samples of '%s'", first ? "target" : "base", name);
	if (events[SIDE_BASE] || !(first || second))
		return NULL;
	return comparison_remark(
		c,
		arena_printf(&c->arena, "functions are not compared: only the %s has samples of %s",
			     first ? "base" : "target", (first ? first : second)->name.ptr));
}

struct error *compare_functions(struct comparison *c, const struct matches *m)
{
	const struct sampled_event *events[SIDES];
	size_t before = c->findings.len;

	TRY(choose_events(c, m, events));
	if (!events[SIDE_BASE] || !events[SIDE_TARGET])
		return NULL;
	for (enum side s = 0; s < SIDES; s++)
		TRY(view_open(&c->views[s], m->side[s], events[s]));
	vec_for_each(match, &m->all)
		TRY(compare_match(c, m, match));
	for (enum side s = 0; s < SIDES && c->findings.len > before; s++)
		TRY(remark_on_quality(c, s));
	return NULL;
}
