#include "compare/compare.h"

#include "compare/functions.h"
#include "compare/metrics.h"
#include "compare/tests.h"

static bool has_results(const struct measured *e)
{
	return e->tested.len || metrics_len(&e->metrics) || strmap_len(&e->profile.stacks);
}

static struct error *add_lone_config(struct comparison *c, const struct matches *m,
				     const struct match *match)
{
	enum side side = match->config[SIDE_BASE] ? SIDE_BASE : SIDE_TARGET;
	const struct measured *e = m->side[side];
	bool is_test = match->tested[side].len || !metrics_len(&e->metrics);
	struct finding *f = finding_add(c, is_test ? FINDING_TEST : FINDING_METRIC,
					match_label(match), STR("*"));

	if (!f)
		return error_nomem();
	f->verdict = side == SIDE_BASE ? VERDICT_CONFIG_MISSING : VERDICT_CONFIG_NEW;
	return NULL;
}

static struct error *compare_configs(struct comparison *c, const struct matches *m)
{
	bool any_whole = false;

	vec_for_each(match, &m->all) {
		if (match_is_whole(match))
			any_whole = true;
		else
			TRY(add_lone_config(c, m, match));
	}
	if (any_whole)
		return NULL;
	return comparison_remark(c, "no two runs have the same name and configuration; "
				    "pcapture sets them with -n and --set");
}

static struct error *remark_if_nothing_gates(struct comparison *c)
{
	vec_for_each(f, &c->findings)
		if (f->gated)
			return NULL;
	if (c->tests_compared)
		return NULL;
	return comparison_remark(c, "there is no test or metric to judge, so nothing can fail");
}

static struct error *compare_matches(struct comparison *c, const struct matches *m)
{
	TRY(compare_configs(c, m));
	TRY(compare_tests(c, m));
	TRY(compare_metrics(c, m));
	TRY(compare_functions(c, m));
	vec_sort(&c->findings, finding_compare);
	return remark_if_nothing_gates(c);
}

struct error *compare(struct comparison *c, const struct gate *gate, struct measured *base,
		      struct measured *target)
{
	struct matches m = { 0 };
	struct error *err;

	c->gate = gate;
	if (!has_results(base))
		return error_new("no baseline: the base has no tests, metrics or samples%s",
				 base->passed_over ? " that --where selects" : "");
	err = matches_find(&m, base, target, gate->any_config);
	if (!err)
		err = compare_matches(c, &m);
	matches_release(&m);
	return err;
}
