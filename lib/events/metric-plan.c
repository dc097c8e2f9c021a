#include "events/metric-plan.h"

#include "base/number.h"
#include "events/grouping.h"
#include "events/suggest.h"

struct metric_request {
	struct metric_plan *plan;
	struct catalog *c;
	bool whole_cpus;
	struct str direction; /* ptr is NULL if the user gave none */
	size_t given;
	VEC(struct error *) refusals;
};

static struct error *describe(struct metric_request *r, struct planned_metric *m,
			      const struct definition *def)
{
	m->scale = 1;
	if (*def->scale && !parse_real(str_from(def->scale), &m->scale))
		return error_new("its scale '%s' is not a number", def->scale);
	if (*def->unit && !(m->unit = arena_str(&r->plan->names.arena, str_from(def->unit)).ptr))
		return error_nomem();
	m->higher_is_better = r->direction.ptr ? str_is(r->direction, "higher") :
						 metric_is_better_higher(def->name);
	return formula_make(&m->formula, r->c, def, r->whole_cpus);
}

static struct error *add_metric(void *ctx, const struct definition *def)
{
	struct metric_request *r = ctx;
	struct strmap *names = &r->plan->names;
	struct planned_metric m = {
		.name = pmu_is_x86_hybrid(def->pmu) ?
				arena_printf(&names->arena, "%s/%s/", def->pmu, def->name) :
				arena_str(&names->arena, str_from(def->name)).ptr,
	};
	struct strmap_entry *entry = m.name ? strmap_intern(names, str_from(m.name), NULL) : NULL;
	struct error *err;

	if (!entry || !vec_reserve(&r->plan->metrics, 1) || !vec_reserve(&r->refusals, 1))
		return error_nomem();
	err = entry->number ? NULL : describe(r, &m, def);
	if (err) {
		formula_release(&m.formula);
		r->refusals.items[r->refusals.len++] = error_at(err, "%s", m.name);
		return NULL;
	}
	r->given++;
	if (!entry->number++)
		r->plan->metrics.items[r->plan->metrics.len++] = m;
	return NULL;
}

static struct error *add_named(struct metric_request *r, const char *name)
{
	struct error *err = metrics_visit(r->c, name, add_metric, r);

	if (!err && !r->given && !r->refusals.len)
		return suggest_metrics(r->c, name);
	vec_for_each(refusal, &r->refusals) {
		if (r->given)
			diag_error(r->c->diag, error_remedy(*refusal, "it is left out"));
		else
			err = error_worst(err, *refusal);
	}
	return err;
}

struct error *metric_plan_add(struct metric_plan *plan, struct catalog *c, const char *text,
			      bool whole_cpus)
{
	struct str rest = str_from(text), name;
	struct metric_request r = { .plan = plan, .c = c, .whole_cpus = whole_cpus };
	struct error *err = NULL;

	while (!err && str_split(&rest, ',', &r.direction)) {
		str_split(&r.direction, ':', &name);
		name = arena_str(&plan->names.arena, str_trim(name));
		r.given = r.refusals.len = 0;
		if (r.direction.ptr && !str_is(r.direction, "higher") &&
		    !str_is(r.direction, "lower"))
			err = error_new("'%s': only :higher or :lower may follow a metric", text);
		else
			err = name.ptr ? add_named(&r, name.ptr) : error_nomem();
	}
	vec_release(&r.refusals);
	return err;
}

static struct error *finish(struct metric_plan *plan, struct grouping *g, struct event_list *list)
{
	vec_for_each(m, &plan->metrics)
		TRY(grouping_add(g, &m->formula.events.events));
	TRY(grouping_finish(g, list));
	vec_for_each(m, &plan->metrics) {
		const event_vec *events = &m->formula.events.events;

		m->counted = arena_calloc(&plan->names.arena, events->len + 1, sizeof(*m->counted));
		if (!m->counted)
			return error_nomem();
		for (size_t i = 0; i < events->len; i++)
			m->counted[i] = grouping_index(g, &events->items[i]);
	}
	return NULL;
}

struct error *metric_plan_finish(struct metric_plan *plan, struct catalog *c,
				 struct event_list *list)
{
	struct grouping g = { .catalog = c };
	struct error *err = finish(plan, &g, list);

	grouping_release(&g);
	return err;
}

void metric_plan_release(struct metric_plan *plan)
{
	vec_for_each(m, &plan->metrics)
		formula_release(&m->formula);
	vec_release(&plan->metrics);
	strmap_release(&plan->names);
}
