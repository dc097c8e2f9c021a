#include "result/tests/book.h"

static struct error *keep(struct book *book, struct str *field, struct str text)
{
	*field = text.len ? arena_str(&book->arena, text) : STR("");
	return field->ptr ? NULL : error_nomem();
}

static struct str setting(const struct record *run, const char *key)
{
	const struct extra *extra = record_extra(run, str_from(key));

	return extra ? extra->value : STR("");
}

static struct error *begin_run(struct book *book, const struct record *rec)
{
	struct book_run *run = &book->next;
	struct str id = record_str(rec, F_RUN_ID);

	/* The LTP tests of an OEQA run follow it as a run of their own. */
	book->in_last = book->runs.len && id.len && str_eq(id, vec_last(&book->runs).id) &&
			str_is(record_str(rec, F_NAME), "ltp");
	TRY(keep(book, &run->id, id.len ? id : record_str(rec, F_NAME)));
	TRY(keep(book, &run->source, record_str(rec, F_SOURCE)));
	TRY(keep(book, &run->series, record_str(rec, F_SERIES)));
	TRY(keep(book, &run->machine, setting(rec, "config.MACHINE")));
	return keep(book, &run->libc, setting(rec, "config.TCLIBC"));
}

/* What follows belongs to a run without a name. */
static struct error *end_run(struct book *book)
{
	struct record none;

	record_init(&none, REC_RUN);
	return begin_run(book, &none);
}

static struct error *current_run(struct book *book, struct book_run **run)
{
	if (!book->next.id.ptr)
		TRY(end_run(book));
	if (!book->in_last && !vec_push(&book->runs, book->next))
		return error_nomem();
	book->in_last = true;
	*run = &vec_last(&book->runs);
	return NULL;
}

static struct book_suite *suite_called(struct book_run *run, struct str name)
{
	struct table_entry *entry = table_intern(&run->suites, name, NULL);
	struct book_suite *suite;

	if (!entry || entry->ptr)
		return entry ? entry->ptr : NULL;
	entry->ptr = suite = arena_alloc(&run->suites.arena, sizeof(*suite));
	if (suite)
		*suite = (struct book_suite){ .name = entry->key, .log = STR("") };
	return suite;
}

static struct error *add_suite(struct book *book, struct book_run *run, const struct record *rec)
{
	struct book_suite *suite = suite_called(run, record_str(rec, F_NAME));

	if (!suite)
		return error_nomem();
	suite->has_duration = record_has(rec, F_DURATION);
	suite->duration = record_u64(rec, F_DURATION);
	suite->status = record_i64(rec, F_STATUS);
	suite->timeout = record_u64(rec, F_TIMEOUT);
	return keep(book, &suite->log, record_str(rec, F_LOG));
}

static void count(struct test_tally *tally, enum outcome outcome)
{
	tally->passed += outcome < OUTCOME_SKIPPED;
	tally->skipped += outcome == OUTCOME_SKIPPED;
	tally->failed += outcome == OUTCOME_FAILED;
}

static struct error *add_test(struct book *book, struct book_run *run, const struct record *rec)
{
	struct str name = record_str(rec, record_has(rec, F_ORIGINAL) ? F_ORIGINAL : F_NAME);
	enum outcome outcome = outcome_of(record_str(rec, F_OUTCOME));
	struct book_test test = { .duration = record_u64(rec, F_DURATION) };

	count(&run->tally, outcome);
	if (record_has(rec, F_SUITE)) {
		struct book_suite *suite = suite_called(run, record_str(rec, F_SUITE));

		if (!suite)
			return error_nomem();
		count(&suite->tally, outcome);
		test.suite = suite;
	}
	if (book->only ? !str_is(name, book->only) && !str_is(record_str(rec, F_NAME), book->only) :
			 !book->keep_all && outcome != OUTCOME_FAILED)
		return NULL;
	TRY(keep(book, &test.name, name));
	TRY(keep(book, &test.status, record_str(rec, F_OUTCOME)));
	TRY(keep(book, &test.log, record_str(rec, F_LOG)));
	return vec_push(&run->tests, test) ? NULL : error_nomem();
}

struct error *book_put(void *ctx, struct record *rec)
{
	struct book *book = ctx;
	struct book_run *run;

	switch (rec->type) {
	case REC_RUN:
		TRY(begin_run(book, rec));

		/* A run of tests that has none at all is worth a row. */
		return record_has(rec, F_RUN_ID) ? current_run(book, &run) : NULL;
	case REC_END:
		return end_run(book);
	case REC_SUITE:
		TRY(current_run(book, &run));
		return add_suite(book, run, rec);
	case REC_TEST:
		TRY(current_run(book, &run));
		return add_test(book, run, rec);
	default:
		return NULL;
	}
}

void book_release(struct book *book)
{
	vec_for_each(run, &book->runs) {
		table_release(&run->suites);
		vec_release(&run->tests);
	}
	vec_release(&book->runs);
	arena_release(&book->arena);
}
