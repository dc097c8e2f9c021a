#include "compare/summary.h"

#include "stats/summary.h"
#include "stream/event-name.h"

/* Two metrics of one unit are more likely two clocks on one benchmark than two benchmarks. */
enum { FEWEST_OF_ONE_NAME = 2, FEWEST_OF_ONE_UNIT = 3 };

static bool was_judged(const struct finding *f)
{
	return f->gated && f->figures &&
	       (f->kind == FINDING_CEILING || isfinite(f->figures->detectable));
}

/* A metric that neither side could count leaves no doubt, nor does one beside a wall time. */
static bool leaves_doubt(const struct finding *f)
{
	return f->gated && !f->is_aside && f->verdict == VERDICT_INCONCLUSIVE && f->figures &&
	       f->figures->runs[SIDE_BASE];
}

static void decide(struct comparison *c)
{
	bool fails = false, doubt = false;

	c->could_fail = c->tests_compared;
	vec_for_each(f, &c->findings) {
		fails |= finding_fails(c, f);
		doubt |= leaves_doubt(f);
		c->could_fail |= fails || was_judged(f);
	}
	c->outcome = fails ? GATE_FAILED : doubt || !c->could_fail ? GATE_UNDECIDED : GATE_PASSED;
}

static struct error *find_sensitivity(struct comparison *c)
{
	double *all = arena_calloc(&c->arena, c->findings.len + 1, sizeof(*all));
	struct sensitivity *s = &c->sensitivity;
	double in_cpu_time = NAN;

	if (!all)
		return error_nomem();
	vec_for_each(f, &c->findings) {
		if (f->kind != FINDING_METRIC || !was_judged(f))
			continue;
		if (event_kind(f->name) == EVENT_CLOCK)
			in_cpu_time = f->figures->detectable;
		if (f->is_aside)
			continue;
		s->name = f->name;
		all[s->metrics++] = f->figures->detectable;
	}
	s->median = stats_median(all, s->metrics);
	s->most = s->metrics ? all[s->metrics - 1] : NAN;
	s->in_cpu_time = s->metrics == 1 && in_cpu_time < s->most / 2 ? in_cpu_time : NAN;
	return NULL;
}

static bool has_ratio(const struct finding *f)
{
	return f->kind == FINDING_METRIC && f->gated && f->figures->value[SIDE_BASE] > 0 &&
	       f->figures->value[SIDE_TARGET] > 0;
}

/* Its values are sums of logarithms, for now. NULL when memory runs out. */
static struct geomean *group_of(struct strmap *groups, struct arena *arena, const struct finding *f,
				bool by_name)
{
	const struct figures *fig = f->figures;
	const char *key = arena_printf(arena, "%s\n%s\n%d", by_name ? f->name.ptr : "",
				       fig->unit.name, fig->higher_is_better);
	struct geomean *g = key ? strmap_value(groups, str_from(key), sizeof(*g)) : NULL;

	if (g && !g->like)
		*g = (struct geomean){ .name = by_name ? f->name : STR(""), .like = fig };
	return g;
}

static void add_to(struct geomean *g, const struct figures *fig)
{
	g->count++;
	for (enum side s = 0; s < SIDES; s++)
		g->value[s] += log(fig->value[s]);
}

/* Benchmarks are runs with the same metrics, or else times with a name each. */
static struct error *group_metrics(struct comparison *c, struct strmap *groups)
{
	for (int by_name = 1; by_name >= 0; by_name--) {
		vec_for_each(f, &c->findings) {
			struct geomean *g;

			if (!has_ratio(f))
				continue;
			g = group_of(groups, &c->arena, f, true);
			if (g && !by_name &&
			    (g->count > 1 || f->is_aside || !f->figures->unit.timed))
				continue;
			g = by_name ? g : group_of(groups, &c->arena, f, false);
			if (!g)
				return error_nomem();
			add_to(g, f->figures);
		}
	}
	return NULL;
}

static int compare_geomeans(const void *pa, const void *pb)
{
	const struct geomean *a = pa, *b = pb;
	int order = str_compare(a->name, b->name);

	return order ? order : strcmp(a->like->unit.name, b->like->unit.name);
}

static struct error *find_geomeans(struct comparison *c)
{
	struct strmap groups = { 0 };
	struct error *err = group_metrics(c, &groups);

	for (size_t i = 0; !err && i < strmap_len(&groups); i++) {
		struct geomean *g = strmap_at(&groups, i)->ptr;

		if (g->count < (g->name.len ? FEWEST_OF_ONE_NAME : FEWEST_OF_ONE_UNIT))
			continue;
		for (enum side s = 0; s < SIDES; s++)
			g->value[s] = exp(g->value[s] / (double)g->count);
		err = vec_push(&c->geomeans, *g) ? NULL : error_nomem();
	}
	vec_sort(&c->geomeans, compare_geomeans);
	strmap_release(&groups);
	return err;
}

struct error *comparison_sum_up(struct comparison *c)
{
	decide(c);
	TRY(find_sensitivity(c));
	return find_geomeans(c);
}
