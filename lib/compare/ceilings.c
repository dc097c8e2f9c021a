#include "compare/ceilings.h"

#include "stats/summary.h"

/* A bare number is in the metric's own unit, and a metric without one may be taken for bytes. */
static struct error *in_common_unit(const struct metric_limit *ceiling, const struct series *s,
				    double *value)
{
	const char *wanted = ceiling->unit.name, *has = s->unit.name;
	size_t len = strlen(wanted);

	*value = ceiling->value * (len ? ceiling->unit.factor : s->unit.factor);
	if (!len || !strcmp(wanted, has) || (!*has && ceiling->unit.dimension == DIMENSION_SIZE) ||
	    (!strncmp(wanted, has, len) && !strcmp(has + len, "/op")))
		return NULL;
	return error_new("--max %s=%s: '%s' is given in '%s', which does not convert",
			 ceiling->glob, ceiling->text, s->name.ptr, s->given_unit.ptr);
}

static struct error *check(struct comparison *c, const struct match *match, const struct series *s)
{
	const struct metric_limit *ceiling =
		limit_for(&c->gate->ceilings, s->config->name, s->name);
	struct side_values *v;
	struct evidence e;
	struct finding *f;
	double *value;

	if (!ceiling)
		return NULL;
	TRY(evidence_gather(&e, match, (const struct series *[]){ NULL, s }, &c->arena));
	v = &e.of[SIDE_TARGET];
	f = finding_add(c, FINDING_CEILING, match->label, s->name);
	if (!f)
		return error_nomem();
	f->figures->unit = s->unit;
	f->figures->given_unit = s->given_unit;
	f->figures->runs[SIDE_TARGET] = v->count;
	value = f->figures->value;
	TRY(in_common_unit(ceiling, s, &value[SIDE_BASE]));
	value[SIDE_TARGET] = stats_median(v->values, v->count);
	f->figures->change = percent_of(value[SIDE_TARGET] - value[SIDE_BASE], value[SIDE_BASE]);
	if (!v->count)
		f->verdict = VERDICT_MISSING;
	else
		f->verdict = f->figures->change > 1e-9 ? VERDICT_REGRESSION : VERDICT_UNCHANGED;
	return NULL;
}

struct error *check_ceilings(struct comparison *c, const struct matches *m)
{
	vec_for_each(match, &m->all)
		if (match->config[SIDE_TARGET])
			vec_for_each(s, &match->config[SIDE_TARGET]->series)
				TRY(check(c, match, *s));
	return NULL;
}
