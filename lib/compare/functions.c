#include "compare/functions.h"

#include "base/idmap.h"
#include "compare/joint.h"
#include "model/quality.h"
#include "stats/difference.h"
#include "stats/student.h"

/* Of both profiles together; a smaller function is not compared. */
#define LEAST_SHARE 0.005
#define LEAST_EXACT_SHARE 0.00005

#define NEARLY_ALL 0.95

/* In percent. Both sides leave the same time unsampled, so that matters least. */
enum { FLAW_WORTH_SAYING = 5, UNCOVERED_WORTH_SAYING = 20 };

enum { FEW_RUNS_FREEDOM = 8, PAIRS_TO_SHOW_NOISE = 3 };

/* What is anchored at a function is its self, and that of calls which only one side has. */
enum scope { SCOPE_ANCHORED, SCOPE_SELF, SCOPE_SUBTREE, SCOPES };

/* One function in one scope. Weights are those of an average run. */
struct function_cost {
	double weight[SIDES];
	double samples;
	double variance; /* that sampling gives to the change in its weight */
	double *values;	 /* for each column, the base's first; NULL if it is too small to compare */
	const void *last; /* recursion counts once */
	double centre[SIDES], added;
	struct interval change; /* in percent */
	enum trend trend;
	double confirmed;    /* the part of its change that is more than a move */
	double moved[SIDES]; /* of an anchor: in calls that only that side has */
};

/* The functions of one match. A column is a pair, or else a run. */
struct function_costs {
	struct comparison *c;
	const struct match *match;
	struct joint joint;
	struct function_cost (*of)[SCOPES]; /* by joint function, and one for no anchor */
	size_t columns[SIDES], compared[SCOPES];
	double allowance;    /* the share by which the machine may have changed all of them */
	struct idmap shares; /* by stack_key() */
	double *scratch;
	struct arena arena;
	struct buf path;
};

static uint64_t stack_key(enum side side, uint32_t stack)
{
	return (uint64_t)stack * SIDES + side;
}

static double change_of(const struct function_cost *cost)
{
	return cost->weight[SIDE_TARGET] - cost->weight[SIDE_BASE];
}

static double both_sides(const double weight[SIDES])
{
	return weight[SIDE_BASE] + weight[SIDE_TARGET];
}

/* The next cost that @share counts towards, from *@step = 0; @token stands for this visit. */
static struct function_cost *next_cost(struct function_costs *q, const struct share *share,
				       const void *token, size_t *step)
{
	const struct stack *stack = share->stack;

	while (*step < SCOPE_SUBTREE + stack->depth) {
		size_t at = (*step)++;
		size_t level = at < SCOPE_SUBTREE ? stack->self : at - SCOPE_SUBTREE;
		uint32_t id = at == SCOPE_ANCHORED ?
				      share->anchor :
				      joint_frame(&q->joint, share->side, stack, level);
		struct function_cost *cost = &q->of[id][MIN(at, SCOPE_SUBTREE)];

		if (cost->last != token) {
			cost->last = token;
			return cost;
		}
	}
	return NULL;
}

static struct error *add_up_shares(struct function_costs *q)
{
	vec_for_each(share, &q->joint.shares) {
		struct function_cost *cost;

		for (size_t step = 0; (cost = next_cost(q, share, share, &step));) {
			cost->weight[share->side] += share->weight;
			cost->samples += (double)share->samples;
			cost->variance += share_variance(share);
		}
		if (share->anchor !=
		    joint_frame(&q->joint, share->side, share->stack, share->stack->self))
			q->of[share->anchor][SCOPE_ANCHORED].moved[share->side] += share->weight;
		if (!idmap_put(&q->shares, stack_key(share->side, share->stack->index), share))
			return error_nomem();
	}
	return NULL;
}

static size_t column_end(const struct match *match, enum side side, size_t start)
{
	return match->paired ? repetition_end(&match->runs[side], start) : start + 1;
}

static struct error *choose_functions(struct function_costs *q)
{
	bool exact = q->c->views[SIDE_TARGET].event->exact;
	double least = (exact ? LEAST_EXACT_SHARE : LEAST_SHARE) * both_sides(q->joint.total);
	size_t columns = 0;

	for (enum side s = 0; s < SIDES; columns += q->columns[s++])
		for (size_t i = 0; i < q->match->runs[s].len; i = column_end(q->match, s, i))
			q->columns[s]++;
	for (size_t i = 0; i < (q->joint.functions.len + 1) * SCOPES; i++) {
		struct function_cost *cost = &q->of[i / SCOPES][i % SCOPES];

		if (both_sides(cost->weight) <= 0 || both_sides(cost->weight) < least)
			continue;
		cost->values = arena_calloc(&q->arena, columns, sizeof(double));
		if (!cost->values)
			return error_nomem();
		q->compared[i % SCOPES]++;
	}
	q->scratch = arena_calloc(&q->arena, columns, sizeof(double));
	return q->scratch ? NULL : error_nomem();
}

static void fill_column(struct function_costs *q, enum side side, const struct run *run,
			size_t column)
{
	vec_for_each(t, &run->tallies) {
		const struct share *share = idmap_get(&q->shares, stack_key(side, t->stack));
		struct function_cost *cost;

		for (size_t step = 0; share && (cost = next_cost(q, share, t, &step));)
			if (cost->values)
				cost->values[column] += (double)t->period;
	}
}

static void fill_columns(struct function_costs *q)
{
	size_t column = 0;

	for (enum side s = 0; s < SIDES; s++)
		for (size_t i = 0; i < q->match->runs[s].len; column++)
			for (size_t end = column_end(q->match, s, i); i < end; i++)
				fill_column(q, s, q->match->runs[s].items[i], column);
}

static struct estimate centre_of(double *values, size_t n)
{
	stats_sort(values, n);
	return estimate_centre(values, n);
}

/* Sets the values of the two sides, and returns their difference. */
static struct estimate estimate_change(struct function_costs *q, struct function_cost *cost)
{
	size_t n = q->columns[SIDE_BASE], m = q->columns[SIDE_TARGET];
	struct estimate base, target;

	for (size_t i = 0; q->match->paired && i < n; i++)
		q->scratch[i] = cost->values[n + i] - cost->values[i];
	base = centre_of(cost->values, n);
	target = centre_of(cost->values + n, m);
	cost->centre[SIDE_BASE] = base.value;
	cost->centre[SIDE_TARGET] = target.value;
	return q->match->paired ? centre_of(q->scratch, n) : difference_of_centres(base, target);
}

/*
 * Many runs show the noise themselves, though never less than that of rounding to
 * whole samples. With few, it is at least the luck of sampling.
 */
static double margin_of(const struct function_costs *q, const struct function_cost *cost,
			struct estimate e, double alpha)
{
	double runs = (double)(q->columns[SIDE_BASE] + q->columns[SIDE_TARGET]) / 2, margin;
	double period = both_sides(cost->weight) * runs / cost->samples;

	if (cost->variance > 0)
		e.error = fmax(e.error, period / sqrt(6 * runs));
	margin = fmax(critical_z(alpha) * sqrt(cost->variance),
		      critical_t(alpha, FEW_RUNS_FREEDOM) * e.error);
	if (e.freedom > 0)
		margin = fmin(margin, critical_t(alpha, e.freedom) * e.error);
	return fmax(margin, q->allowance * cost->weight[SIDE_BASE]);
}

static void weigh_cost(struct function_costs *q, struct function_cost *cost, enum scope scope)
{
	struct estimate e = estimate_change(q, cost);
	double margin =
		margin_of(q, cost, e, 2 * alpha_among(q->c->gate->confidence, q->compared[scope]));
	double base =
		cost->centre[SIDE_BASE] > 0 ? cost->centre[SIDE_BASE] : cost->weight[SIDE_BASE];
	struct interval change = { percent_of(e.value, base), percent_of(e.value - margin, base),
				   percent_of(e.value + margin, base) };

	cost->added = e.value;
	cost->change = change;
	cost->trend = interval_trend(change, q->c->threshold);

	/* A small function is never known to a few percent, but soon known not to matter. */
	if (cost->trend == TREND_UNKNOWN && change.low <= 0 && change.high >= 0 &&
	    percent_of(e.value + margin, q->joint.total[SIDE_BASE]) <= q->c->threshold)
		cost->trend = TREND_SAME;
}

/* Did the time at @anchor rise, or fall, and not just move between it and its callees? */
static bool has_changed(const struct function_cost *anchor, enum trend way, bool if_by_little)
{
	double traffic = fmax(anchor->moved[SIDE_BASE], anchor->moved[SIDE_TARGET]);
	double change = way == TREND_WORSE ? change_of(anchor) : -change_of(anchor);

	return anchor->trend == way || (change > traffic / 2 && (traffic > 0 || if_by_little));
}

static void confirm_changes(struct function_costs *q)
{
	vec_for_each(share, &q->joint.shares) {
		const struct function_cost *anchor = &q->of[share->anchor][SCOPE_ANCHORED];
		struct function_cost *cost;

		for (size_t step = SCOPE_SELF; (cost = next_cost(q, share, &share->anchor, &step));)
			if (has_changed(anchor, cost->trend, step == SCOPE_SELF + 1))
				cost->confirmed +=
					share->side == SIDE_TARGET ? share->weight : -share->weight;
	}
}

static bool is_only_a_move(const struct function_cost *cost, enum scope scope)
{
	if (cost->trend != TREND_WORSE && cost->trend != TREND_BETTER)
		return false;
	if (scope == SCOPE_SUBTREE && cost->weight[SIDE_BASE] > 0 && cost->weight[SIDE_TARGET] > 0)
		return false;
	return cost->confirmed / change_of(cost) < 0.5;
}

/* Everything is under main, and a leaf's subtree is itself. */
static bool subtree_repeats(const struct function_costs *q, const struct function_cost of[SCOPES])
{
	double subtree = both_sides(of[SCOPE_SUBTREE].weight);

	return subtree >= NEARLY_ALL * both_sides(q->joint.total) ||
	       both_sides(of[SCOPE_SELF].weight) >= NEARLY_ALL * subtree;
}

/* With threads, no one of these has nearly all, but they still explain nothing. */
static bool is_start_up(struct str name)
{
	return str_is_among(name, "_start __libc_start_main __libc_start_call_main "
				  "clone clone3 start_thread");
}

static void describe(const struct function_costs *q, const struct function_cost *cost,
		     struct figures *fig)
{
	const struct sampled_event *event = q->c->views[SIDE_TARGET].event;

	if (event->timed) {
		fig->given_unit = STR("ns");
		fig->unit = unit_parse(STR("ns"));
	}
	memcpy(fig->value, cost->centre, sizeof(fig->value));
	memcpy(fig->runs, q->columns, sizeof(fig->runs));
	fig->paired = q->match->paired;
	fig->basis = event->exact && cost->change.low == cost->change.high ? BASIS_EXACT :
		     fig->paired					   ? BASIS_PAIRS :
									     BASIS_ALLOWANCE;
	figures_set_change(fig, cost->change);
	figures_floor(fig);
}

static struct error *add_function(struct function_costs *q, uint32_t id, enum scope scope)
{
	const struct function *function = &q->joint.functions.items[id];
	struct function_cost *cost = &q->of[id][scope];
	struct finding *f =
		finding_add(q->c, scope == SCOPE_SELF ? FINDING_FUNCTION : FINDING_SUBTREE,
			    q->match->label, function->name);

	if (!f)
		return error_nomem();
	if (is_only_a_move(cost, scope)) {
		cost->trend = TREND_SAME;
		f->note = "renamed or inlined; the time under its caller is the same";
	}
	describe(q, cost, f->figures);
	f->dso = function->dso;
	f->repeats = scope == SCOPE_SUBTREE &&
		     (subtree_repeats(q, q->of[id]) || is_start_up(function->name));
	f->verdict = verdict_of_trend(cost->trend);
	f->badness = cost->added;
	if (scope != SCOPE_SELF || f->verdict != VERDICT_REGRESSION)
		return NULL;
	TRY(joint_blame_path(&q->joint, id, &q->path));
	f->path = arena_str(&q->c->arena, buf_str(&q->path)).ptr;
	return f->path ? NULL : error_nomem();
}

static struct error *add_paths(struct function_costs *q, struct str label)
{
	struct callpaths *paths = &q->c->paths;

	TRY(joint_add_paths(&q->joint, label, paths));
	vec_for_each(f, &paths->functions) {
		uint32_t id;

		if (!f->trend && joint_find(&q->joint, &f->function, &id))
			f->trend = (q->of[id][SCOPE_SUBTREE].trend == TREND_WORSE) -
				   (q->of[id][SCOPE_SUBTREE].trend == TREND_BETTER);
	}
	return buf_error(&q->joint.key);
}

/* Where the times of a benchmark may all be the machine's doing, so may those of its functions. */
static double allowance_for(const struct comparison *c, const struct match *match)
{
	double allowance = 0;

	if (c->views[SIDE_TARGET].event->exact)
		return 0;
	if (match->cpus[SIDE_BASE].len)
		return NOISE_MOST - 1;
	if (match->paired && match->runs[SIDE_BASE].len >= PAIRS_TO_SHOW_NOISE)
		return 0;
	vec_for_each(f, &c->findings) {
		if (f->kind != FINDING_METRIC || !f->figures->unit.timed ||
		    !str_eq(f->config, match->label))
			continue;
		if (f->verdict == VERDICT_REGRESSION || f->verdict == VERDICT_IMPROVEMENT)
			return 0;
		allowance = c->gate->noise / 100;
	}
	return allowance;
}

static struct error *compare_costs(struct function_costs *q, bool is_alone)
{
	size_t functions;

	TRY(joint_build(&q->joint, q->match, q->c->views));
	TRY(joint_anchor(&q->joint));
	functions = q->joint.functions.len;
	q->of = arena_calloc(&q->arena, functions + 1, sizeof(*q->of));
	if (!q->of)
		return error_nomem();
	TRY(add_up_shares(q));
	TRY(choose_functions(q));
	fill_columns(q);
	for (size_t i = 0; i < (functions + 1) * SCOPES; i++)
		if (q->of[i / SCOPES][i % SCOPES].values)
			weigh_cost(q, &q->of[i / SCOPES][i % SCOPES], i % SCOPES);
	confirm_changes(q);
	for (enum scope scope = SCOPE_SELF; scope < SCOPES; scope++)
		for (uint32_t id = 0; id < functions; id++)
			if (q->of[id][scope].values)
				TRY(add_function(q, id, scope));
	return q->c->gate->wants_tree ? add_paths(q, is_alone ? STR("") : q->match->label) : NULL;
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
	struct function_costs q = { .c = c, .match = match, .allowance = allowance_for(c, match) };
	struct error *err;

	if (!was_sampled(&match->runs[SIDE_BASE]) || !was_sampled(&match->runs[SIDE_TARGET]))
		return NULL;
	err = compare_costs(&q, m->all.len == 1);
	joint_release(&q.joint);
	idmap_release(&q.shares);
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
