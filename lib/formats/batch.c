#include "formats/batch.h"

#include <inttypes.h>

enum { GROUP_NAME_MAX = 4096 };

struct batch_test *batch_add(struct batch *b, struct str name, struct str status)
{
	struct batch_test test = { .name = arena_str(&b->arena, name),
				   .status = status,
				   .duration = NO_DURATION };

	return test.name.ptr && vec_push(&b->tests, test) ? &vec_last(&b->tests) : NULL;
}

struct error *batch_keep(struct batch *b, struct str *field, struct str text)
{
	struct str copy = arena_str(&b->arena, text);

	if (!copy.ptr)
		return error_nomem();
	*field = copy;
	return NULL;
}

struct batch_suite *batch_describe(struct batch *b, struct str name)
{
	struct batch_suite *suite = strmap_value(&b->suites, name, sizeof(*suite));

	if (suite && !suite->described)
		*suite = (struct batch_suite){ .duration = NO_DURATION, .described = true };
	return suite;
}

struct error *batch_set_suite(struct batch *b, struct batch_test *test, struct str name)
{
	const struct strmap_entry *entry = strmap_intern(&b->suites, name, NULL);

	if (!entry)
		return error_nomem();
	test->suite = entry->key.ptr;
	return NULL;
}

struct error *batch_rename(struct batch *b, struct batch_test *test, struct str name)
{
	if (!test->original)
		test->original = test->name.ptr;
	return batch_keep(b, &test->name, name);
}

struct error *batch_check_group(struct str name)
{
	if (name.len <= GROUP_NAME_MAX)
		return NULL;
	return error_new("the name of a suite is longer than the limit of %d bytes",
			 GROUP_NAME_MAX);
}

static bool is_ascending(const struct batch *b)
{
	for (size_t i = 1; i < b->tests.len; i++)
		if (str_compare(b->tests.items[i - 1].name, b->tests.items[i].name) >= 0)
			return false;
	return true;
}

static struct error *make_unique(struct batch *b, struct batch_test *test, struct strmap *seen,
				 struct buf *name)
{
	struct strmap_entry *first = strmap_intern(seen, test->name, NULL);
	bool added = false;

	if (!first)
		return error_nomem();
	if (!first->number++)
		return NULL;
	for (first->number--; !added;) {
		struct strmap_entry *numbered;

		buf_clear(name);
		buf_put_str(name, test->name);
		buf_printf(name, "#%" PRIu64, ++first->number);
		numbered = strmap_intern(seen, buf_str(name), &added);
		if (!numbered || name->failed)
			return error_nomem();
		numbered->number += added;
	}
	return batch_rename(b, test, buf_str(name));
}

struct error *batch_number_repeats(struct batch *b)
{
	struct strmap seen = { 0 };
	struct buf name = { 0 };
	struct error *err = NULL;

	/* The largest files are sorted, and need no table. */
	if (is_ascending(b))
		return NULL;
	for (size_t i = 0; !err && i < b->tests.len; i++)
		err = make_unique(b, &b->tests.items[i], &seen, &name);
	strmap_release(&seen);
	buf_release(&name);
	return err;
}

static struct error *emit_outcome(const struct result_file *file, struct record *rec,
				  uint64_t duration, struct str log)
{
	if (duration != NO_DURATION)
		record_set_u64(rec, F_DURATION, duration);
	if (log.len && !file->skip_logs)
		record_set_str(rec, F_LOG, log);
	return sink_put(file->sink, rec);
}

static struct error *emit_suite(const struct result_file *file, struct str name,
				const struct batch_suite *suite)
{
	struct record rec;

	record_init(&rec, REC_SUITE);
	record_set_str(&rec, F_NAME, name);
	record_set_i64(&rec, F_STATUS, suite->status);
	if (suite->timeout)
		record_set_u64(&rec, F_TIMEOUT, 1);
	return emit_outcome(file, &rec, suite->duration, suite->log);
}

static struct error *emit_test(const struct result_file *file, const struct batch_test *test)
{
	struct record rec;

	record_init(&rec, REC_TEST);
	record_set_str(&rec, F_NAME, test->name);
	record_set_str(&rec, F_OUTCOME, test->status);
	record_set_text(&rec, F_SUITE, test->suite);
	record_set_text(&rec, F_ORIGINAL, test->original);
	return emit_outcome(file, &rec, test->duration, test->log);
}

struct error *batch_emit(const struct batch *b, const struct result_file *file,
			 bool (*wanted)(struct str name))
{
	for (size_t i = 0; i < strmap_len(&b->suites); i++) {
		const struct strmap_entry *suite = strmap_at(&b->suites, i);

		if (suite->ptr && (!wanted || wanted(suite->key)))
			TRY(emit_suite(file, suite->key, suite->ptr));
	}
	vec_for_each(test, &b->tests)
		if (!wanted || wanted(test->name))
			TRY(emit_test(file, test));
	return NULL;
}

struct error *batch_emit_run(struct batch *b, const struct result_file *file, const char *name,
			     struct error *cut)
{
	struct error *err = batch_number_repeats(b);
	struct record run;

	imported_run_init(&run, name, name);
	record_set_text(&run, F_RUN_ID, file->path);
	if (!err)
		err = result_put_run(file, &run);
	if (!err)
		err = batch_emit(b, file, NULL);
	if (!err && !cut)
		err = result_put_end(file, 0, NULL);
	return error_worst(err, cut);
}

void batch_clear(struct batch *b)
{
	arena_clear(&b->arena);
	b->tests.len = 0;
	strmap_clear(&b->suites);
}

void batch_release(struct batch *b)
{
	arena_release(&b->arena);
	vec_release(&b->tests);
	strmap_release(&b->suites);
}
