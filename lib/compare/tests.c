/* Comparing tests: each side is sorted by name, and the two are walked together. */
#include "compare/compare.h"
#include "model/outcome.h"

/* The tests of one configuration that are yet to be looked at. */
struct test_cursor {
	const struct side_data *data;
	const struct test_result *next, *end;
};

static struct str name_of(const struct test_result *t)
{
	return (struct str){ t->name, t->name_len };
}

static enum outcome outcome_in(const struct side_data *e, const struct test_result *t)
{
	enum outcome outcome = (enum outcome)strmap_at(&e->statuses, t->status)->number;

	return outcome == OUTCOME_XFAIL ? OUTCOME_PASSED : outcome;
}

static int compare_names(const void *a, const void *b)
{
	return str_compare(name_of(a), name_of(b));
}

static struct test_cursor start_walk(const struct side_data *e, const struct config *config)
{
	testvec *tests = side_tests(e, config);

	if (!tests)
		return (struct test_cursor){ e, NULL, NULL };

	/* Most files are in order already. */
	for (size_t i = 1; i < tests->len; i++) {
		if (compare_names(&tests->items[i - 1], &tests->items[i]) > 0) {
			vec_sort(tests, compare_names);
			break;
		}
	}
	return (struct test_cursor){ e, tests->items, tests->items + tests->len };
}

/* All the results of one name: those of reruns, or of files that use the same name. */
struct reruns {
	const struct test_result *last[OUTCOME_FAILED + 1];
	size_t count[OUTCOME_FAILED + 1];
};

static void take(struct test_cursor *w, struct reruns *r)
{
	struct str name = name_of(w->next);

	do {
		enum outcome outcome = outcome_in(w->data, w->next);

		r->last[outcome] = w->next++;
		r->count[outcome]++;
	} while (w->next != w->end && str_eq(name_of(w->next), name));
}

/* A pass never hides a failure, and a skip hides neither. NULL if there is no result. */
static const struct test_result *telling(const struct reruns *r)
{
	if (r->last[OUTCOME_FAILED])
		return r->last[OUTCOME_FAILED];
	return r->last[OUTCOME_PASSED] ? r->last[OUTCOME_PASSED] : r->last[OUTCOME_SKIPPED];
}

/* Nor does an old failure hide a new one. */
static bool lost_a_pass(const struct reruns *base, const struct reruns *target)
{
	return target->count[OUTCOME_FAILED] > base->count[OUTCOME_FAILED] &&
	       target->count[OUTCOME_PASSED] < base->count[OUTCOME_PASSED];
}

static enum verdict judge(const struct test_cursor w[SIDES],
			  const struct test_result *const t[SIDES])
{
	enum outcome before, after;

	if (!t[SIDE_BASE])
		return t[SIDE_TARGET]->is_suite ? VERDICT_REGRESSION : VERDICT_NEW;
	if (!t[SIDE_TARGET])
		return t[SIDE_BASE]->is_suite ? VERDICT_IMPROVEMENT : VERDICT_MISSING;
	before = outcome_in(w[SIDE_BASE].data, t[SIDE_BASE]);
	after = outcome_in(w[SIDE_TARGET].data, t[SIDE_TARGET]);
	if (before == after)
		return VERDICT_UNCHANGED;
	if (after == OUTCOME_SKIPPED)
		return VERDICT_SKIPPED;
	return after == OUTCOME_FAILED ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
}

static struct error *add_test(struct comparison *c, const struct match *match,
			      const struct test_cursor w[SIDES],
			      const struct test_result *const t[SIDES])
{
	enum verdict verdict = judge(w, t);
	struct finding *f;

	c->tests_compared++;
	if (verdict == VERDICT_UNCHANGED)
		return NULL;
	f = finding_add(c, FINDING_TEST, match_label(match), STR(""));
	if (!f)
		return error_nomem();
	f->verdict = verdict;
	for (enum side s = 0; s < SIDES; s++) {
		if (!t[s])
			continue;
		f->name = name_of(t[s]);
		f->status[s] = strmap_at(&w[s].data->statuses, t[s]->status)->key;
		if (verdict == VERDICT_NEW && outcome_in(w[s].data, t[s]) == OUTCOME_FAILED) {
			f->note = "fails from the start";
			f->badness = 1;
		}
	}
	return NULL;
}

static struct error *compare_match(struct comparison *c, const struct matches *m,
				   const struct match *match)
{
	struct test_cursor w[SIDES], *base = &w[SIDE_BASE], *target = &w[SIDE_TARGET];

	for (enum side s = 0; s < SIDES; s++)
		w[s] = start_walk(m->side[s], match->config[s]);
	while (base->next != base->end || target->next != target->end) {
		int order = base->next == base->end	? 1 :
			    target->next == target->end ? -1 :
							  compare_names(base->next, target->next);
		struct reruns before = { 0 }, after = { 0 };
		const struct test_result *t[SIDES];

		if (order <= 0)
			take(base, &before);
		if (order >= 0)
			take(target, &after);
		t[SIDE_BASE] = lost_a_pass(&before, &after) ? before.last[OUTCOME_PASSED] :
							      telling(&before);
		t[SIDE_TARGET] = telling(&after);
		TRY(add_test(c, match, w, t));
	}
	return NULL;
}

struct error *compare_tests(struct comparison *c, const struct matches *m)
{
	vec_for_each(match, &m->all)
		if (match_is_whole(match))
			TRY(compare_match(c, m, match));
	return NULL;
}
