#include "compare/compare.h"

#include "compare/ceilings.h"
#include "compare/functions.h"
#include "compare/metrics.h"
#include "compare/summary.h"
#include "compare/tests.h"

static bool has_results(const struct measured *m)
{
	return m->tested.len || metrics_len(&m->metrics) || strmap_len(&m->profile.stacks);
}

static bool names_a_metric(const char *glob, const struct measured *m)
{
	for (size_t i = 0; i < metrics_len(&m->metrics); i++) {
		const struct series *s = metrics_at(&m->metrics, i);

		if (glob_matches_metric(glob, s->config->name, s->name))
			return true;
	}
	return false;
}

static struct error *no_such_metric(const char *option, const char *glob, const struct measured *m)
{
	struct error *err = error_new("%s '%s' matches no metric", option, glob);

	if (!metrics_len(&m->metrics))
		return err;
	return error_remedy(err, "there is '%s', for one", metrics_at(&m->metrics, 0)->name.ptr);
}

/* A slip of the pen must not open the gate. */
static struct error *check_globs(struct comparison *c, const struct measured *base,
				 const struct measured *target)
{
	const struct gate *gate = c->gate;
	size_t idle = 0;

	vec_for_each(glob, &gate->globs) {
		if (!metrics_len(&base->metrics) || names_a_metric(*glob, base) ||
		    names_a_metric(*glob, target))
			continue;
		idle++;
		TRY(comparison_remark(
			c, arena_printf(&c->arena, "--gate '%s' matches no metric", *glob)));
	}
	if (idle && idle == gate->globs.len)
		return no_such_metric("--gate", gate->globs.items[0], base);
	vec_for_each(limit, &gate->thresholds)
		if (!names_a_metric(limit->glob, base) && !names_a_metric(limit->glob, target))
			return no_such_metric("--threshold", limit->glob, target);
	vec_for_each(limit, &gate->ceilings)
		if (!names_a_metric(limit->glob, target))
			return no_such_metric("--max", limit->glob, target);
	return NULL;
}

static struct error *add_lone_config(struct comparison *c, const struct matches *m,
				     const struct match *match)
{
	enum side side = match->config[SIDE_BASE] ? SIDE_BASE : SIDE_TARGET;
	bool is_test = match->tested[side].len || !metrics_len(&m->side[side]->metrics);
	struct finding *f =
		finding_add(c, is_test ? FINDING_TEST : FINDING_METRIC, match->label, STR("*"));

	if (!f)
		return error_nomem();
	f->verdict = side == SIDE_BASE ? VERDICT_CONFIG_MISSING : VERDICT_CONFIG_NEW;
	return NULL;
}

static struct error *compare_configs(struct comparison *c, const struct matches *m)
{
	bool any_whole = false;
	double until = NAN;

	vec_for_each(match, &m->all) {
		any_whole |= match_is_whole(match);
		until = fmax(until, match_until(match));
		if (!match_is_whole(match))
			TRY(add_lone_config(c, m, match));
	}
	c->threshold = gate_threshold(c->gate, until);
	if (any_whole)
		return NULL;
	return comparison_remark(c, "no two runs have the same name and configuration; "
				    "pcapture sets them with -n and --set");
}

static struct error *compare_matches(struct comparison *c, const struct matches *m)
{
	TRY(check_ceilings(c, m));
	if (has_results(m->side[SIDE_BASE])) {
		TRY(compare_configs(c, m));
		TRY(compare_tests(c, m));
		TRY(compare_metrics(c, m));
		TRY(compare_functions(c, m));
	}
	vec_sort(&c->findings, finding_compare);
	return comparison_sum_up(c);
}

struct error *compare(struct comparison *c, struct measured *base, struct measured *target)
{
	struct matches m = { 0 };
	struct error *err;

	/* Ceilings need no baseline, but one that was given must hold something. */
	if (!has_results(base) && (base->records || !c->gate->ceilings.len))
		return error_new("no baseline: the base has no tests, metrics or samples%s",
				 base->passed_over ? " that --where selects" : "");
	TRY(check_globs(c, base, target));
	err = matches_find(&m, (struct measured *[]){ base, target }, c->gate->any_config,
			   &c->arena);
	if (!err)
		err = compare_matches(c, &m);
	matches_release(&m);
	return err;
}
