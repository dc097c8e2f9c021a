#include "compare/finding.h"

#include <math.h>

const char *const verdict_names[VERDICTS] = {
	[VERDICT_REGRESSION] = "regression",	 [VERDICT_MISSING] = "missing",
	[VERDICT_SKIPPED] = "skipped",		 [VERDICT_CONFIG_MISSING] = "config-missing",
	[VERDICT_INCONCLUSIVE] = "inconclusive", [VERDICT_NEW] = "new",
	[VERDICT_CONFIG_NEW] = "config-new",	 [VERDICT_IMPROVEMENT] = "improvement",
	[VERDICT_UNCHANGED] = "unchanged",
};

const char *const finding_kind_names[FINDING_KINDS] = { "test", "metric", "function", "subtree" };

struct finding *finding_add(struct comparison *c, enum finding_kind kind, struct str config,
			    struct str name)
{
	struct finding f = {
		.kind = kind,
		.config = config,
		.name = name,
		.dso = STR(""),
		.status = { STR(""), STR("") },
		.gated = kind == FINDING_TEST || kind == FINDING_METRIC,
	};

	if (kind != FINDING_TEST) {
		f.figures = arena_alloc(&c->arena, sizeof(*f.figures));
		if (!f.figures)
			return NULL;
		*f.figures = (struct figures){ .unit.factor = 1,
					       .given_unit = STR(""),
					       .value = { NAN, NAN },
					       .change = NAN,
					       .low = NAN,
					       .high = NAN };
	}
	return vec_push(&c->findings, f) ? &vec_last(&c->findings) : NULL;
}

struct error *comparison_remark(struct comparison *c, const char *text)
{
	if (!text)
		return error_nomem();
	vec_for_each(said, &c->remarks)
		if (!strcmp(*said, text))
			return NULL;
	return vec_push(&c->remarks, text) ? NULL : error_nomem();
}

/* Of two subtrees that gained as much, the smaller is nearer the cause. */
static int compare_sizes(const struct finding *a, const struct finding *b)
{
	if (a->kind != FINDING_SUBTREE)
		return 0;
	return COMPARE(a->figures->value[SIDE_BASE], b->figures->value[SIDE_BASE]);
}

int finding_compare(const void *pa, const void *pb)
{
	const struct finding *a = pa, *b = pb;
	int order;

	if ((order = COMPARE(a->kind, b->kind)) || (order = COMPARE(a->verdict, b->verdict)) ||
	    (order = COMPARE(b->badness, a->badness)) || (order = compare_sizes(a, b)) ||
	    (order = str_compare(a->config, b->config)) || (order = str_compare(a->name, b->name)))
		return order;
	return str_compare(a->dso, b->dso);
}

bool comparison_fails(const struct comparison *c)
{
	vec_for_each(f, &c->findings)
		if (finding_fails(c, f))
			return true;
	return false;
}

void comparison_release(struct comparison *c)
{
	vec_release(&c->findings);
	vec_release(&c->remarks);
	view_release(&c->views[SIDE_BASE]);
	view_release(&c->views[SIDE_TARGET]);
	callpaths_release(&c->paths);
	arena_release(&c->arena);
}

struct error *option_verdicts(const struct option_spec *spec, const char *text)
{
	struct str rest = str_from(text), word;
	unsigned *set = spec->target;

	*set = 0;
	if (!*text || !strcmp(text, "none"))
		return NULL;
	while (str_split(&rest, ',', &word)) {
		enum verdict v = 0;

		while (v < VERDICTS && !str_is(str_trim(word), verdict_names[v]))
			v++;
		if (v == VERDICTS)
			return error_new("'%.*s' is not a verdict, such as regression or missing",
					 STR_ARG(word));
		*set |= 1U << v;
	}
	return NULL;
}
