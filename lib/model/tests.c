#include "model/tests.h"

static struct error *keep(struct arena *arena, struct str *field, struct str text)
{
	*field = text.len ? arena_str(arena, text) : STR("");
	return field->ptr ? NULL : error_nomem();
}

struct test_suite *tests_suite_called(struct tests *t, struct str name)
{
	struct strmap_entry *entry;
	struct test_suite *suite;

	/* There may be millions of tests, and they come suite by suite. */
	if (strmap_len(&t->suites) && str_eq(vec_last(&t->suites.entries)->key, name))
		return vec_last(&t->suites.entries)->ptr;
	entry = strmap_intern(&t->suites, name, NULL);
	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	entry->ptr = suite = arena_alloc(&t->suites.arena, sizeof(*suite));
	if (suite)
		*suite = (struct test_suite){ .name = entry->key, .log = STR("") };
	return suite;
}

static struct error *add_suite(struct tests *t, struct arena *arena, const struct record *rec)
{
	struct test_suite *suite = tests_suite_called(t, record_str(rec, F_NAME));

	if (!suite)
		return error_nomem();
	suite->described = true;
	suite->has_duration = record_has(rec, F_DURATION);
	suite->duration = record_u64(rec, F_DURATION);
	suite->status = record_i64(rec, F_STATUS);
	suite->timeout = record_u64(rec, F_TIMEOUT);
	return keep(arena, &suite->log, record_str(rec, F_LOG));
}

static void count(struct test_tally *tally, enum outcome outcome)
{
	tally->passed += outcome < OUTCOME_SKIPPED;
	tally->skipped += outcome == OUTCOME_SKIPPED;
	tally->failed += outcome == OUTCOME_FAILED;
}

static bool is_wanted(const struct test_filter *filter, const struct record *rec,
		      enum outcome outcome)
{
	if (!filter->only)
		return filter->keep_all || outcome == OUTCOME_FAILED;
	return str_is(record_str(rec, F_NAME), filter->only) ||
	       (record_has(rec, F_ORIGINAL) && str_is(record_str(rec, F_ORIGINAL), filter->only));
}

static struct error *keep_test(struct tests *t, struct arena *arena, const struct record *rec,
			       const struct test_suite *suite)
{
	struct str status = record_str(rec, F_OUTCOME);
	struct test test = { .status = outcome_name(status),
			     .suite = suite,
			     .duration = record_u64(rec, F_DURATION),
			     .retries = (uint32_t)MIN(record_u64(rec, F_RETRIES), UINT32_MAX),
			     .has_duration = record_has(rec, F_DURATION) };

	if (!outcome_is_known(status))
		TRY(keep(arena, &test.status, status));
	TRY(keep(arena, &test.name, record_str(rec, F_NAME)));
	test.reported = test.name;
	if (record_has(rec, F_ORIGINAL))
		TRY(keep(arena, &test.reported, record_str(rec, F_ORIGINAL)));
	TRY(keep(arena, &test.log, record_str(rec, F_LOG)));
	return vec_push(&t->kept, test) ? NULL : error_nomem();
}

struct error *tests_add(struct tests *t, struct arena *arena, const struct test_filter *filter,
			const struct record *rec)
{
	struct test_suite *suite = NULL;
	enum outcome outcome;

	if (rec->type == REC_SUITE)
		return add_suite(t, arena, rec);
	outcome = outcome_of(record_str(rec, F_OUTCOME));
	count(&t->tally, outcome);
	if (record_has(rec, F_SUITE)) {
		suite = tests_suite_called(t, record_str(rec, F_SUITE));
		if (!suite)
			return error_nomem();
		count(&suite->tally, outcome);
	}
	return is_wanted(filter, rec, outcome) ? keep_test(t, arena, rec, suite) : NULL;
}

/* Its name without the number that made it unique. */
static struct str stem_of(const struct test *t)
{
	const char *hash = t->reported.ptr != t->name.ptr ? strrchr(t->name.ptr, '#') : NULL;

	return hash && !str_ends(t->reported, hash) ? str_span(t->name.ptr, hash) : t->name;
}

static int compare_numbers(const void *left, const void *right)
{
	const struct test *a = left, *b = right;

	return str_compare(stem_of(a), stem_of(b))	 ?:
		       COMPARE(a->name.len, b->name.len) ?:
							   str_compare(a->name, b->name);
}

static int compare_outcomes(const void *left, const void *right)
{
	const struct test *a = left, *b = right;

	return str_compare(stem_of(a), stem_of(b)) ?:
		       COMPARE(outcome_of(b->status), outcome_of(a->status));
}

struct error *tests_number_worst_first(struct tests *t)
{
	size_t size = t->kept.len * sizeof(struct test);
	bool has_repeats = false;
	struct test *by_outcome;

	vec_for_each(test, &t->kept)
		has_repeats |= stem_of(test).len < test->name.len;
	if (!has_repeats)
		return NULL;
	by_outcome = malloc(size);
	if (!by_outcome)
		return error_nomem();
	qsort(memcpy(by_outcome, t->kept.items, size), t->kept.len, sizeof(struct test),
	      compare_outcomes);
	vec_sort(&t->kept, compare_numbers);
	for (size_t i = 0; i < t->kept.len; i++) {
		by_outcome[i].name = t->kept.items[i].name;
		by_outcome[i].reported = t->kept.items[i].reported;
		t->kept.items[i] = by_outcome[i];
	}
	free(by_outcome);
	return NULL;
}

struct str suite_mishap(const struct test_suite *suite)
{
	if (suite->timeout)
		return STR("TIMEOUT");
	return suite->status && !suite->tally.failed ? STR("ERROR") : STR("");
}

void tests_release(struct tests *t)
{
	strmap_release(&t->suites);
	vec_release(&t->kept);
}
