/* Comparing tests: each side is sorted by name, and the two are walked together. */
#include "result/compare/compare.h"
#include "result/tests/outcome.h"

/* The tests of one configuration that are yet to be looked at. */
struct walk {
	const struct entrant *entrant;
	const struct test_result *next, *end;
};

static struct str name_of(const struct test_result *t)
{
	return (struct str){ t->name, t->name_len };
}

static enum outcome outcome_in(const struct entrant *e, const struct test_result *t)
{
	enum outcome outcome = (enum outcome)table_at(&e->statuses, t->status)->number;

	return outcome == OUTCOME_XFAIL ? OUTCOME_PASSED : outcome;
}

static int compare_names(const void *a, const void *b)
{
	return str_compare(name_of(a), name_of(b));
}

static struct walk start_walk(const struct entrant *e, const struct config *config)
{
	testvec *tests = entrant_tests(e, config);

	if (!tests)
		return (struct walk){ e, NULL, NULL };

	/* Most files are in order already. */
	for (size_t i = 1; i < tests->len; i++) {
		if (compare_names(&tests->items[i - 1], &tests->items[i]) > 0) {
			vec_sort(tests, compare_names);
			break;
		}
	}
	return (struct walk){ e, tests->items, tests->items + tests->len };
}

/* Among reruns, a pass never hides a failure, and a skip hides neither. */
static int weight_of(enum outcome outcome)
{
	return outcome == OUTCOME_FAILED ? 2 : outcome == OUTCOME_PASSED;
}

/* Steps over all the runs of the next test, and returns the one that counts. */
static const struct test_result *take(struct walk *w)
{
	const struct test_result *chosen = w->next++;

	for (; w->next != w->end && str_eq(name_of(w->next), name_of(chosen)); w->next++)
		if (weight_of(outcome_in(w->entrant, w->next)) >
		    weight_of(outcome_in(w->entrant, chosen)))
			chosen = w->next;
	return chosen;
}

static enum verdict judge(const struct walk w[SIDES], const struct test_result *const t[SIDES])
{
	enum outcome before, after;

	if (!t[SIDE_BASE])
		return t[SIDE_TARGET]->is_suite ? VERDICT_REGRESSION : VERDICT_NEW;
	if (!t[SIDE_TARGET])
		return t[SIDE_BASE]->is_suite ? VERDICT_IMPROVEMENT : VERDICT_MISSING;
	before = outcome_in(w[SIDE_BASE].entrant, t[SIDE_BASE]);
	after = outcome_in(w[SIDE_TARGET].entrant, t[SIDE_TARGET]);
	if (before == after)
		return VERDICT_UNCHANGED;
	if (after == OUTCOME_SKIPPED)
		return VERDICT_SKIPPED;
	return after == OUTCOME_FAILED ? VERDICT_REGRESSION : VERDICT_IMPROVEMENT;
}

static struct error *add_test(struct comparison *c, const struct match *match,
			      const struct walk w[SIDES], const struct test_result *const t[SIDES])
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
		f->status[s] = table_at(&w[s].entrant->statuses, t[s]->status)->key;
		if (verdict == VERDICT_NEW && outcome_in(w[s].entrant, t[s]) == OUTCOME_FAILED) {
			f->note = "fails from the start";
			f->badness = 1;
		}
	}
	return NULL;
}

static struct error *compare_match(struct comparison *c, const struct matches *m,
				   const struct match *match)
{
	struct walk w[SIDES], *base = &w[SIDE_BASE], *target = &w[SIDE_TARGET];

	for (enum side s = 0; s < SIDES; s++)
		w[s] = start_walk(m->side[s], match->config[s]);
	while (base->next != base->end || target->next != target->end) {
		int order = base->next == base->end	? 1 :
			    target->next == target->end ? -1 :
							  compare_names(base->next, target->next);
		const struct test_result *t[SIDES] = { order <= 0 ? take(base) : NULL,
						       order >= 0 ? take(target) : NULL };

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
