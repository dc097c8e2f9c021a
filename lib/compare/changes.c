#include "compare/changes.h"

#include "compare/steps.h"

static struct error *add_change(struct history_changes *c, struct history_change change)
{
	return vec_push(&c->all, change) ? NULL : error_nomem();
}

static struct error *add_metric(struct history_changes *c, const struct metric_history *m,
				struct metric_steps *steps)
{
	const struct metric_limit *own = limit_for(&c->gate->thresholds, m->run_name, m->name);

	if (c->gate->globs.len ? !gate_admits(c->gate, m->run_name, m->name) : m->about_machine)
		return NULL;
	TRY(metric_steps_find(steps, m, own ? own->value : gate_threshold(c->gate, NAN)));
	vec_for_each(step, &steps->found) {
		const struct history_point *from = &m->points.items[step->from];
		const struct history_point *to = &m->points.items[step->to];
		struct history_change change = { step->verdict,
						 m,
						 .from = from->revision,
						 .to = to->revision,
						 .before = step->before,
						 .after = step->after,
						 .percent = percent_of(step->after - step->before,
								       step->before) };

		if (step->verdict == VERDICT_MACHINE && step->part == PLATFORM_PARTS) {
			change.note = "in time spent waiting for a CPU";
		} else if (step->verdict == VERDICT_MACHINE) {
			change.note = arena_printf(&c->arena, "from %s to %s",
						   from->platform->part[step->part].ptr,
						   to->platform->part[step->part].ptr);
			if (!change.note)
				return error_nomem();
		}
		TRY(add_change(c, change));
	}
	return vec_push(&c->overviews,
			(struct metric_overview){ m, steps->found.len, steps->last_outlier }) ?
		       NULL :
		       error_nomem();
}

static const struct test_streak *streak_at(const struct test_history *t, size_t index)
{
	return index < t->past.len ? &t->past.items[index] : &t->now;
}

/* The change with which the streak at @index began. */
static struct history_change start_of(const struct test_history *t, size_t index,
				      enum verdict verdict)
{
	uint32_t to = streak_at(t, index)->first;
	uint32_t from = index ? streak_at(t, index - 1)->last : to ? to - 1 : NO_REVISION;

	return (struct history_change){ verdict, .test = t, .from = from, .to = to,
					.percent = NAN };
}

/* Has a flaky test now failed more often in a row than its earlier rate would explain? */
static bool has_stopped_passing(const struct test_history *t)
{
	double streak = t->now.length, rate = (t->failures - streak) / (t->attempts - streak);

	return t->now.state == TEST_FAILING && streak > 2 && pow(rate, streak) < 0.01;
}

static struct error *add_flaky_test(struct history_changes *c, const struct test_history *t)
{
	struct history_change flaky =
		start_of(t, streak_at(t, 0)->state == TEST_PASSING, VERDICT_FLAKY);

	flaky.percent = 100.0 * t->failures / t->attempts;
	flaky.note = arena_printf(&c->arena, "failed %u of %u attempts", t->failures, t->attempts);
	if (!flaky.note)
		return error_nomem();
	TRY(add_change(c, flaky));
	return has_stopped_passing(t) ?
		       add_change(c, start_of(t, t->past.len, VERDICT_REGRESSION)) :
		       NULL;
}

static struct error *add_test(struct history_changes *c, const struct test_history *t)
{
	if (test_is_flaky(t))
		return add_flaky_test(c, t);
	c->always_failing += !t->past.len && t->failures && !t->now.first;
	for (size_t i = 0; i <= t->past.len; i++) {
		bool fails = streak_at(t, i)->state == TEST_FAILING;
		struct history_change change =
			start_of(t, i, fails ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT);

		if (!i && (!fails || change.from == NO_REVISION))
			continue;
		if (fails && i == t->past.len)
			change.note = i ? "still fails" : "has failed since it was added";
		TRY(add_change(c, change));
	}
	return NULL;
}

static struct error *add_legs(struct history_changes *c, const struct test_history *t)
{
	vec_for_each(leg, &t->legs)
		TRY(add_test(c, leg));
	return t->legs.len ? NULL : add_test(c, t);
}

static int compare_changes(const void *pa, const void *pb)
{
	const struct history_change *a = pa, *b = pb;
	int order;

	if ((order = COMPARE(!a->test, !b->test)) || (order = COMPARE(b->to, a->to)) ||
	    (order = COMPARE(a->verdict, b->verdict)) ||
	    (order = str_compare(change_label(a), change_label(b))))
		return order;
	return str_compare(change_name(a), change_name(b));
}

static int compare_overviews(const void *pa, const void *pb)
{
	const struct metric_overview *a = pa, *b = pb;
	int order;

	if ((order = COMPARE(!a->changes, !b->changes)) ||
	    (order = COMPARE(a->last_outlier == 0, b->last_outlier == 0)) ||
	    (order = str_compare(a->metric->label, b->metric->label)))
		return order;
	return str_compare(a->metric->name, b->metric->name);
}

static struct error *check_threshold(const struct history *h, const char *glob)
{
	for (size_t i = 0; i < strmap_len(&h->metrics); i++) {
		const struct metric_history *m = history_metric(h, i);

		if (glob_matches_metric(glob, m->run_name, m->name))
			return NULL;
	}
	return error_new("--threshold '%s' matches no metric", glob);
}

struct error *history_find_changes(struct history_changes *c)
{
	const struct history *h = c->history;
	struct metric_steps steps = { 0 };
	struct error *err = NULL;
	bool any_test = false;

	vec_for_each(limit, &c->gate->thresholds)
		TRY(check_threshold(h, limit->glob));
	for (size_t i = 0; !err && i < strmap_len(&h->metrics); i++)
		err = add_metric(c, history_metric(h, i), &steps);
	metric_steps_release(&steps);
	for (size_t i = 0; !err && i < strmap_len(&h->tests); i++) {
		const struct test_history *t = history_test(h, i);

		if (!gate_admits(c->gate, t->run_label, t->name))
			continue;
		any_test = true;
		err = add_legs(c, t);
	}
	vec_sort(&c->all, compare_changes);
	vec_sort(&c->overviews, compare_overviews);
	if (!err && c->gate->globs.len && !c->overviews.len && !any_test)
		return error_new("--gate '%s' matches no metric or test", c->gate->globs.items[0]);
	return err;
}

void history_changes_release(struct history_changes *c)
{
	vec_release(&c->overviews);
	vec_release(&c->all);
	arena_release(&c->arena);
}
