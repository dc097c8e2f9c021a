#include "events/formula.h"

#include <math.h>

#include "events/literals.h"
#include "events/parse.h"

enum { DEPTH_MAX = 1000 }; /* of operators, through all the metrics that one names */

#define UNFINISHED UINT64_MAX

struct binder {
	struct formula *f;
	struct catalog *c;
	const char *pmu;
	bool whole_cpus;
	unsigned depth;
	struct strmap names; /* to their steps; its arena holds the syntax */
};

static struct error *add_step(struct binder *b, struct formula_step step, size_t *at)
{
	*at = b->f->steps.len;
	return vec_push(&b->f->steps, step) ? NULL : error_nomem();
}

static struct error *add_number(struct binder *b, double number, size_t *at)
{
	return add_step(b, (struct formula_step){ EXPR_NUMBER, .number = number }, at);
}

static bool is_constant(const struct binder *b, size_t at)
{
	return b->f->steps.items[at].op == EXPR_NUMBER;
}

/* A core type's metric means that type's events. Adds them to @to, unless that is NULL. */
static struct error *find_events(struct binder *b, const char *name, struct event_list *to,
				 size_t *count)
{
	struct event_list found = { 0 };
	struct error *err = catalog_parse(b->c, name, &found);

	*count = 0;
	vec_for_each(event, &found.events) {
		if (err || (pmu_is_x86_hybrid(b->pmu) && pmu_is_x86_hybrid(event->pmu) &&
			    strcmp(b->pmu, event->pmu) && !strchr(name, '/')))
			continue;
		++*count;
		err = to ? event_list_add(to, event) : NULL;
	}
	event_list_release(&found);
	if (!err && !*count)
		return error_of(ERROR_NEGATIVE, "%s: %s has no such event", name, b->pmu);
	return err;
}

static struct error *bind(struct binder *b, const struct expr *e, size_t *at);

static struct error *bind_text(struct binder *b, const char *text, size_t *at)
{
	const struct expr *e;

	TRY(expr_parse(text, &b->names.arena, &e));
	return bind(b, e, at);
}

static struct error *bind_event(struct binder *b, const char *name, size_t *at)
{
	size_t first = b->f->events.events.len, count;

	if (!strcmp(name, "duration_time"))
		return add_step(b, (struct formula_step){ .op = EXPR_LITERAL }, at);
	TRY(find_events(b, name, &b->f->events, &count));
	return add_step(b, (struct formula_step){ EXPR_NAME, .args = { first, first + count } },
			at);
}

/* Within a metric's own formula, its name can only mean an event. */
static struct error *bind_name(struct binder *b, const char *name, size_t *at)
{
	struct definition metric;
	bool added;
	struct strmap_entry *entry = strmap_intern(&b->names, str_from(name), &added);

	if (!entry)
		return error_nomem();
	if (!added && entry->number == UNFINISHED)
		return bind_event(b, name, at);
	if (added) {
		entry->number = UNFINISHED;
		TRY(metric_find(b->c, name, b->pmu, &metric));
		TRY(*metric.name ? bind_text(b, metric.formula, at) : bind_event(b, name, at));
		entry->number = *at;
	}
	*at = entry->number;
	return NULL;
}

static struct error *constant_of(struct binder *b, const struct expr *e, double *value)
{
	struct error *err;
	size_t count;

	if (e->op == EXPR_LITERAL)
		return literal_value(b->c, e->name, b->whole_cpus, value);
	if (e->op == EXPR_IS_CPU) {
		*value = cpuid_is_at_least(e->name, b->c->pmus.cpuid);
		return NULL;
	}
	err = find_events(b, e->name, NULL, &count);
	*value = (double)(e->op == EXPR_HAS_EVENT ? !err : count);
	if (e->op == EXPR_SOURCE_COUNT)
		return err;
	error_free(err);
	return NULL;
}

static struct error *bind_operator(struct binder *b, const struct expr *e, size_t *at)
{
	struct formula_step step = { .op = e->op };
	double args[3] = { 0 };
	bool constant = true;

	for (size_t i = 0; i < ARRAY_SIZE(args) && e->args[i]; i++) {
		TRY(bind(b, e->args[i], &step.args[i]));
		constant &= is_constant(b, step.args[i]);
		args[i] = b->f->steps.items[step.args[i]].number;

		/* The branch that is not taken may name what this machine lacks. */
		if (e->op == EXPR_IF && constant && !isnan(args[0]))
			return bind(b, e->args[args[0] != 0 ? 1 : 2], at);
	}
	return constant ? add_number(b, expr_apply(e->op, args), at) : add_step(b, step, at);
}

static struct error *bind(struct binder *b, const struct expr *e, size_t *at)
{
	struct error *err;
	double value = e->number;

	if (++b->depth > DEPTH_MAX)
		err = error_new("its formula is deeper than the limit of %d operators", DEPTH_MAX);
	else if (e->op == EXPR_NAME)
		err = bind_name(b, e->name, at);
	else if (e->op >= EXPR_IF)
		err = bind_operator(b, e, at);
	else
		err = (e->name ? constant_of(b, e, &value) : NULL) ?: add_number(b, value, at);
	b->depth--;
	return err;
}

struct error *formula_make(struct formula *f, struct catalog *c, const struct definition *metric,
			   bool whole_cpus)
{
	struct binder b = { .f = f, .c = c, .pmu = metric->pmu, .whole_cpus = whole_cpus };
	struct error *err = bind_text(&b, metric->formula, &f->result);

	strmap_release(&b.names);
	return err;
}

static double value_of(const struct formula_step *step, const double *values, const double *counts,
		       double seconds)
{
	const size_t *args = step->args;
	double sum = 0;

	switch (step->op) {
	case EXPR_NUMBER:
		return step->number;
	case EXPR_LITERAL:
		return seconds;
	case EXPR_NAME:
		for (size_t i = args[0]; i < args[1]; i++)
			sum += counts[i];
		return sum;
	default:
		return expr_apply(step->op,
				  (double[]){ values[args[0]], values[args[1]], values[args[2]] });
	}
}

struct error *formula_evaluate(const struct formula *f, const double *counts, double seconds,
			       double *value)
{
	double *values = calloc(f->steps.len, sizeof(*values));

	if (!values)
		return error_nomem();
	for (size_t i = 0; i < f->steps.len; i++)
		values[i] = value_of(&f->steps.items[i], values, counts, seconds);
	*value = values[f->result];
	free(values);
	return NULL;
}

void formula_release(struct formula *f)
{
	event_list_release(&f->events);
	vec_release(&f->steps);
}
