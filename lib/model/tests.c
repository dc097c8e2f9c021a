#include "model/tests.h"

static struct error *keep(struct test_results *results, struct str *field, struct str text)
{
	*field = text.len ? arena_str(&results->arena, text) : STR("");
	return field->ptr ? NULL : error_nomem();
}

static struct str setting(const struct record *run, const char *key)
{
	const struct extra *extra = record_extra(run, str_from(key));

	return extra ? extra->value : STR("");
}

static struct error *begin_run(struct test_results *results, const struct record *rec)
{
	struct test_run *run = &results->next;
	struct str id = record_str(rec, F_RUN_ID);

	/* The LTP tests of an OEQA run follow it as a run of their own. */
	results->in_last = results->runs.len && id.len && str_eq(id, vec_last(&results->runs).id) &&
			   str_is(record_str(rec, F_NAME), "ltp");
	TRY(keep(results, &run->id, id.len ? id : record_str(rec, F_NAME)));
	TRY(keep(results, &run->source, record_str(rec, F_SOURCE)));
	TRY(keep(results, &run->series, record_str(rec, F_SERIES)));
	TRY(keep(results, &run->machine, setting(rec, "config.MACHINE")));
	return keep(results, &run->libc, setting(rec, "config.TCLIBC"));
}

/* What follows belongs to a run without a name. */
static struct error *end_run(struct test_results *results)
{
	struct record none;

	record_init(&none, REC_RUN);
	return begin_run(results, &none);
}

static struct error *current_run(struct test_results *results, struct test_run **run)
{
	if (!results->next.id.ptr)
		TRY(end_run(results));
	if (!results->in_last && !vec_push(&results->runs, results->next))
		return error_nomem();
	results->in_last = true;
	*run = &vec_last(&results->runs);
	return NULL;
}

static struct test_suite *suite_called(struct test_run *run, struct str name)
{
	struct strmap_entry *entry = strmap_intern(&run->suites, name, NULL);
	struct test_suite *suite;

	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	entry->ptr = suite = arena_alloc(&run->suites.arena, sizeof(*suite));
	if (suite)
		*suite = (struct test_suite){ .name = entry->key, .log = STR("") };
	return suite;
}

static struct error *add_suite(struct test_results *results, struct test_run *run,
			       const struct record *rec)
{
	struct test_suite *suite = suite_called(run, record_str(rec, F_NAME));

	if (!suite)
		return error_nomem();
	suite->has_duration = record_has(rec, F_DURATION);
	suite->duration = record_u64(rec, F_DURATION);
	suite->status = record_i64(rec, F_STATUS);
	suite->timeout = record_u64(rec, F_TIMEOUT);
	return keep(results, &suite->log, record_str(rec, F_LOG));
}

static void count(struct test_tally *tally, enum outcome outcome)
{
	tally->passed += outcome < OUTCOME_SKIPPED;
	tally->skipped += outcome == OUTCOME_SKIPPED;
	tally->failed += outcome == OUTCOME_FAILED;
}

static struct error *add_test(struct test_results *results, struct test_run *run,
			      const struct record *rec)
{
	struct str name = record_str(rec, record_has(rec, F_ORIGINAL) ? F_ORIGINAL : F_NAME);
	enum outcome outcome = outcome_of(record_str(rec, F_OUTCOME));
	struct test_case test = { .duration = record_u64(rec, F_DURATION) };

	count(&run->tally, outcome);
	if (record_has(rec, F_SUITE)) {
		struct test_suite *suite = suite_called(run, record_str(rec, F_SUITE));

		if (!suite)
			return error_nomem();
		count(&suite->tally, outcome);
		test.suite = suite;
	}
	if (results->only ? !str_is(name, results->only) &&
				    !str_is(record_str(rec, F_NAME), results->only) :
			    !results->keep_all && outcome != OUTCOME_FAILED)
		return NULL;
	TRY(keep(results, &test.name, name));
	TRY(keep(results, &test.status, record_str(rec, F_OUTCOME)));
	TRY(keep(results, &test.log, record_str(rec, F_LOG)));
	return vec_push(&run->tests, test) ? NULL : error_nomem();
}

struct error *test_results_put(void *ctx, struct record *rec)
{
	struct test_results *results = ctx;
	struct test_run *run;

	switch (rec->type) {
	case REC_RUN:
		TRY(begin_run(results, rec));

		/* A run of tests that has none at all is worth a row. */
		return record_has(rec, F_RUN_ID) ? current_run(results, &run) : NULL;
	case REC_END:
		return end_run(results);
	case REC_SUITE:
		TRY(current_run(results, &run));
		return add_suite(results, run, rec);
	case REC_TEST:
		TRY(current_run(results, &run));
		return add_test(results, run, rec);
	default:
		return NULL;
	}
}

void test_results_release(struct test_results *results)
{
	vec_for_each(run, &results->runs) {
		strmap_release(&run->suites);
		vec_release(&run->tests);
	}
	vec_release(&results->runs);
	arena_release(&results->arena);
}
