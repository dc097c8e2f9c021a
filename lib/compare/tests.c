/* Each side is sorted by name, and the two are walked together. */
#include "compare/tests.h"

#include "compare/legs.h"

struct test_in_run {
	const struct test *test;
	const struct run *run;
};

/* The tests of one side of a configuration. */
struct test_walk {
	VEC(struct test_in_run) tests;
	size_t next;
	struct arena arena;
};

/* All the results of one name: those of reruns, or of files that use the same name. */
struct reruns {
	const struct test_in_run *start, *end;
	const struct test *last[OUTCOMES];
	size_t count[OUTCOMES], retries;
};

static int compare_names(const void *a, const void *b)
{
	return str_compare(((const struct test_in_run *)a)->test->name,
			   ((const struct test_in_run *)b)->test->name);
}

/* A suite is known by its tests. Only if it went wrong beyond them does it stand as one itself. */
static struct error *list_mishap(struct test_walk *w, const struct run *run,
				 const struct test_suite *suite)
{
	struct test_result result = { suite_mishap(suite), .suite = suite,
				      .outcome = OUTCOME_FAILED };
	struct test t = { .name = suite->name };
	const struct test *copy;

	if (!result.status.len)
		return NULL;
	t.result = arena_copy(&w->arena, &result, sizeof(result));
	copy = t.result ? arena_copy(&w->arena, &t, sizeof(t)) : NULL;
	return copy && vec_push(&w->tests, (struct test_in_run){ copy, run }) ? NULL :
										error_nomem();
}

static bool is_suite(const struct test *t)
{
	return t->result->suite && t->name.ptr == t->result->suite->name.ptr;
}

static struct error *start_walk(struct test_walk *w, const runvec *runs)
{
	vec_for_each(run, runs) {
		struct tests *tests = &(*run)->tests;

		TRY(tests_number_worst_first(tests));
		for (size_t i = 0; i < strmap_len(&tests->suites); i++)
			TRY(list_mishap(w, *run, tests_suite(tests, i)));
		vec_for_each(test, &tests->kept)
			if (!vec_push(&w->tests, (struct test_in_run){ test, *run }))
				return error_nomem();
	}

	/* Most files are in order already. */
	for (size_t i = 1; i < w->tests.len; i++) {
		if (compare_names(&w->tests.items[i - 1], &w->tests.items[i]) > 0) {
			vec_sort(&w->tests, compare_names);
			break;
		}
	}
	return NULL;
}

static bool is_over(const struct test_walk *w)
{
	return w->next == w->tests.len;
}

static void take(struct test_walk *w, struct reruns *r)
{
	struct str name = w->tests.items[w->next].test->name;

	r->start = &w->tests.items[w->next];
	do {
		const struct test *t = w->tests.items[w->next++].test;
		enum outcome outcome = t->result->outcome;

		r->last[outcome] = t;
		r->count[outcome]++;
		r->retries += t->result->retries;
	} while (!is_over(w) && str_eq(w->tests.items[w->next].test->name, name));
	r->end = w->tests.items + w->next;
}

/* A pass never hides a failure, and a skip hides neither. NULL if there is no result. */
static const struct test *telling(const struct reruns *r)
{
	static const enum outcome order[] = { OUTCOME_FAILED, OUTCOME_XFAIL, OUTCOME_PASSED,
					      OUTCOME_SKIPPED };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (r->last[order[i]])
			return r->last[order[i]];
	return NULL;
}

/* Nor does an old failure hide a new one. */
static bool lost_a_pass(const struct reruns *base, const struct reruns *target)
{
	return target->count[OUTCOME_FAILED] > base->count[OUTCOME_FAILED] &&
	       target->count[OUTCOME_PASSED] < base->count[OUTCOME_PASSED];
}

/* The worst result in @leg, or NULL. */
static const struct test *worst_in(const struct reruns *r, struct str leg, enum leg_kind kind)
{
	const struct test *worst = NULL;

	for (const struct test_in_run *t = r->start; leg.len && t != r->end; t++)
		if (str_eq(leg_of(t->run, kind), leg) &&
		    (!worst || t->test->result->outcome > worst->result->outcome))
			worst = t->test;
	return worst;
}

/*
 * Nor does a failure in one leg hide a new one in another. If there is such a @leg, sets
 * @t to its results. False if the sides have no leg of this @kind in common.
 */
static bool find_broken_leg(const struct reruns r[SIDES], enum leg_kind kind,
			    const struct test *t[SIDES], struct str *leg)
{
	const struct test_in_run *broken = NULL;
	const struct test *before = NULL;
	bool known = false;

	for (const struct test_in_run *now = r[SIDE_TARGET].start; now != r[SIDE_TARGET].end;
	     now++) {
		const struct test *base = worst_in(&r[SIDE_BASE], leg_of(now->run, kind), kind);

		known |= base != NULL;
		if (now->test->result->outcome == OUTCOME_FAILED && !before &&
		    !(base && base->result->outcome == OUTCOME_FAILED)) {
			broken = now;
			before = base;
		}
	}
	if (known && broken) {
		t[SIDE_BASE] = before;
		t[SIDE_TARGET] = broken->test;
		*leg = leg_of(broken->run, kind);
	}
	return known;
}

static enum verdict judge(const struct test *base, const struct test *target)
{
	enum outcome before, after;

	if (!target)
		return is_suite(base) ? VERDICT_IMPROVEMENT : VERDICT_MISSING;
	after = target->result->outcome;
	if (!base)
		return is_suite(target) ? VERDICT_REGRESSION : VERDICT_NEW;
	before = base->result->outcome;
	if (before == after)
		return VERDICT_UNCHANGED;
	if (after == OUTCOME_SKIPPED)
		return VERDICT_SKIPPED;
	if (after == OUTCOME_FAILED || (after == OUTCOME_XFAIL && before == OUTCOME_PASSED))
		return VERDICT_REGRESSION;
	return VERDICT_IMPROVEMENT;
}

/* The history of a leg in which it now fails, if it was flaky in all such; else NULL. */
static const struct test_history *flaky_where_failing(const struct test_history *past,
						      const struct reruns *target)
{
	const struct test_history *leg = NULL;

	for (const struct test_in_run *t = target->start; past && t != target->end; t++) {
		if (t->test->result->outcome != OUTCOME_FAILED)
			continue;
		leg = test_history_in(past, t->run);
		if (!leg || !test_is_flaky(leg))
			return NULL;
	}
	return leg;
}

/* A single failure of a flaky test says nothing, but several attempts without a pass do. */
static struct error *excuse_if_flaky(struct comparison *c, const struct match *match,
				     struct finding *f, bool is_a_suite,
				     const struct reruns *target)
{
	const struct test_history *past = history_find_test(
		&c->history, match->runs[SIDE_BASE].items[0], f->name, is_a_suite);
	size_t failures = target->count[OUTCOME_FAILED] + target->retries;

	past = flaky_where_failing(past, target);
	if (!past)
		return NULL;
	if (!target->count[OUTCOME_PASSED] && failures > 1)
		return finding_note(c, f, "was flaky, but now failed all %zu attempts", failures);
	f->verdict = VERDICT_FLAKY;
	return finding_note(c, f, "failed %u of %u earlier attempts", past->failures,
			    past->attempts);
}

static struct error *add_test(struct comparison *c, const struct matches *m,
			      const struct match *match, const struct reruns r[SIDES])
{
	const struct test *t[SIDES] = { telling(&r[SIDE_BASE]), telling(&r[SIDE_TARGET]) };
	struct str leg = STR("");
	enum verdict verdict;
	struct finding *f;

	if (lost_a_pass(&r[SIDE_BASE], &r[SIDE_TARGET]))
		t[SIDE_BASE] = r[SIDE_BASE].last[OUTCOME_PASSED];
	for (enum leg_kind kind = 0; r[SIDE_BASE].count[OUTCOME_FAILED] && kind < LEG_KINDS; kind++)
		if (find_broken_leg(r, kind, t, &leg))
			break;
	verdict = judge(t[SIDE_BASE], t[SIDE_TARGET]);
	c->tests_compared++;
	if (verdict == VERDICT_UNCHANGED && r[SIDE_TARGET].retries &&
	    !r[SIDE_TARGET].count[OUTCOME_FAILED])
		verdict = VERDICT_FLAKY;
	if (verdict == VERDICT_UNCHANGED)
		return NULL;
	f = finding_add(c, FINDING_TEST, match->label, STR(""));
	if (!f)
		return error_nomem();
	f->verdict = verdict;
	for (enum side s = 0; s < SIDES; s++) {
		if (!t[s])
			continue;
		f->name = t[s]->name;
		f->status[s] = t[s]->result->status;
	}
	if (verdict == VERDICT_FLAKY)
		f->note = "passed only when run again";
	if (!r[SIDE_TARGET].count[OUTCOME_FAILED])
		return NULL;
	if (verdict == VERDICT_NEW) {
		f->note = "fails from the start";
		f->born_failing = true;
		f->badness = 1;
		return NULL;
	}
	if (leg.len)
		return finding_note(c, f, "in %.*s", STR_ARG(leg));
	TRY(comparison_read_history(c, m->side[SIDE_BASE]));
	return excuse_if_flaky(c, match, f, is_suite(t[SIDE_TARGET]), &r[SIDE_TARGET]);
}

static struct error *walk(struct comparison *c, const struct matches *m, const struct match *match,
			  struct test_walk w[SIDES])
{
	struct test_walk *base = &w[SIDE_BASE], *target = &w[SIDE_TARGET];

	for (enum side s = 0; s < SIDES; s++)
		TRY(start_walk(&w[s], &match->tested[s]));
	while (!is_over(base) || !is_over(target)) {
		struct reruns r[SIDES] = { 0 };
		int order = is_over(base) - is_over(target);

		if (!order)
			order = compare_names(&base->tests.items[base->next],
					      &target->tests.items[target->next]);
		if (order <= 0)
			take(base, &r[SIDE_BASE]);
		if (order >= 0)
			take(target, &r[SIDE_TARGET]);
		TRY(add_test(c, m, match, r));
	}
	return NULL;
}

struct error *compare_tests(struct comparison *c, const struct matches *m)
{
	vec_for_each(match, &m->all) {
		struct test_walk w[SIDES] = { 0 };
		struct error *err = match_is_whole(match) ? walk(c, m, match, w) : NULL;

		for (enum side s = 0; s < SIDES; s++) {
			vec_release(&w[s].tests);
			arena_release(&w[s].arena);
		}
		TRY(err);
	}
	return NULL;
}
