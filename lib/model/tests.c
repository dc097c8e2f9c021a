#include "model/tests.h"

static struct error *keep(struct arena *arena, struct str *field, struct str text)
{
	*field = text.len ? arena_str(arena, text) : STR("");
	return field->ptr ? NULL : error_nomem();
}

struct test_suite *suite_called(struct strmap *suites, struct str name)
{
	struct strmap_entry *entry;
	struct test_suite *suite;

	/* There may be millions of tests, and they come suite by suite. */
	if (strmap_len(suites) && str_eq(vec_last(&suites->entries)->key, name))
		return vec_last(&suites->entries)->ptr;
	entry = strmap_intern(suites, name, NULL);
	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	entry->ptr = suite = arena_alloc(&suites->arena, sizeof(*suite));
	if (suite)
		*suite = (struct test_suite){ .name = entry->key, .log = STR("") };
	return suite;
}

static struct error *add_suite(struct tests *t, struct arena *arena, const struct record *rec)
{
	struct test_suite *suite = suite_called(&t->suites, record_str(rec, F_NAME));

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

static bool are_alike(const struct test_result *a, const struct test_result *b)
{
	return a->suite == b->suite && a->duration == b->duration && a->retries == b->retries &&
	       str_eq(a->status, b->status) && str_eq(a->log, b->log) &&
	       str_eq(a->original, b->original);
}

/* Makes @result, whose strings are borrowed, the latest of its outcome. */
static struct error *keep_result(struct tests *t, struct arena *arena, struct test_result result)
{
	const struct test_result **latest = &t->latest[result.outcome];

	if (*latest && are_alike(*latest, &result))
		return NULL;
	TRY(keep(arena, &result.status, outcome_name(result.status)));
	TRY(keep(arena, &result.log, result.log));
	TRY(keep(arena, &result.original, result.original));
	*latest = arena_copy(arena, &result, sizeof(result));
	return *latest ? NULL : error_nomem();
}

static struct error *add_test(struct tests *t, struct arena *arena,
			      const struct test_filter *filter, const struct record *rec)
{
	struct test_result result = {
		.status = record_str(rec, F_OUTCOME),
		.log = record_str(rec, F_LOG),
		.original = record_str(rec, F_ORIGINAL),
		.duration = filter->durations ? record_u64(rec, F_DURATION) : 0,
		.retries = (uint32_t)MIN(record_u64(rec, F_RETRIES), UINT32_MAX),
		.outcome = outcome_of(record_str(rec, F_OUTCOME)),
	};
	struct test test;

	count(&t->tally, result.outcome);
	if (record_has(rec, F_SUITE)) {
		struct test_suite *suite = suite_called(&t->suites, record_str(rec, F_SUITE));

		if (!suite)
			return error_nomem();
		count(&suite->tally, result.outcome);
		result.suite = suite;
	}
	if (!is_wanted(filter, rec, result.outcome))
		return NULL;
	TRY(keep_result(t, arena, result));
	test.result = t->latest[result.outcome];
	TRY(keep(arena, &test.name, record_str(rec, F_NAME)));
	return vec_push(&t->kept, test) ? NULL : error_nomem();
}

struct error *tests_add(struct tests *t, struct arena *arena, const struct test_filter *filter,
			const struct record *rec)
{
	return rec->type == REC_SUITE ? add_suite(t, arena, rec) : add_test(t, arena, filter, rec);
}

/* Its name without the number that made it unique. */
static struct str stem_of(const struct test *t)
{
	const char *hash = t->result->original.len ? strrchr(t->name.ptr, '#') : NULL;

	return hash && !str_ends(t->result->original, hash) ? str_span(t->name.ptr, hash) : t->name;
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
						     COMPARE(b->result->outcome, a->result->outcome);
}

struct error *tests_number_worst_first(struct tests *t)
{
	size_t size = t->kept.len * sizeof(struct test);
	bool has_repeats = false;
	struct test *by_outcome;

	vec_for_each(test, &t->kept)
		has_repeats |= stem_of(test).len < test->name.len;
	if (!has_repeats || t->renumbered)
		return NULL;
	t->renumbered = true;
	by_outcome = malloc(size);
	if (!by_outcome)
		return error_nomem();
	qsort(memcpy(by_outcome, t->kept.items, size), t->kept.len, sizeof(struct test),
	      compare_outcomes);
	vec_sort(&t->kept, compare_numbers);
	for (size_t i = 0; i < t->kept.len; i++)
		t->kept.items[i].result = by_outcome[i].result;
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
