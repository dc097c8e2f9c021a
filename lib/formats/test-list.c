#include "formats/test-list.h"

#include <inttypes.h>

#include "base/hash.h"

enum { GROUP_NAME_MAX = 4096 };

struct error *test_list_keep(struct test_list *l, struct str *field, struct str text)
{
	TRY(quota_take(&l->quota, text.len));
	text = text.len ? arena_str(&l->arena, text) : STR("");
	if (!text.ptr)
		return error_nomem();
	*field = text;
	return NULL;
}

struct error *test_list_add(struct test_list *l, struct str name, struct str status)
{
	struct listed_test test = { .status = status, .log = STR("") };

	TRY(quota_take(&l->quota, sizeof(test)));
	TRY(test_list_keep(l, &test.name, name));
	test.reported = test.name;
	return vec_push(&l->entries, test) ? NULL : error_nomem();
}

struct error *check_group_name(struct str name)
{
	if (name.len <= GROUP_NAME_MAX)
		return NULL;
	return error_new("the name of a suite is longer than the limit of %d bytes",
			 GROUP_NAME_MAX);
}

struct error *test_list_prefix(struct test_list *l, struct listed_test *test, struct str parent,
			       char separator)
{
	TRY(check_group_name(parent));
	TRY(quota_take(&l->quota, parent.len + test->name.len));
	test->name.ptr =
		arena_printf(&l->arena, "%.*s%c%s", STR_ARG(parent), separator, test->name.ptr);
	test->reported = test->name = test->name.ptr ? str_from(test->name.ptr) : (struct str){ 0 };
	return test->name.ptr ? NULL : error_nomem();
}

struct error *test_list_suite(struct test_list *l, struct str name, struct test_suite **suite)
{
	size_t before = strmap_len(&l->suites);

	TRY(check_group_name(name));
	*suite = suite_called(&l->suites, name);
	if (!*suite)
		return error_nomem();
	return strmap_len(&l->suites) > before ?
		       quota_take(&l->quota, 2 * sizeof(**suite) + name.len) :
		       NULL;
}

struct error *test_list_place(struct test_list *l, struct listed_test *test, struct str name)
{
	struct test_suite *suite = NULL;

	if (name.len)
		TRY(test_list_suite(l, name, &suite));
	test->suite = suite;
	return NULL;
}

static bool is_ascending(const struct test_list *l)
{
	for (size_t i = 1; i < l->entries.len; i++)
		if (str_compare(l->entries.items[i - 1].name, l->entries.items[i].name) >= 0)
			return false;
	return true;
}

static struct error *make_unique(struct test_list *l, struct listed_test *test, struct strmap *seen,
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
	return test_list_keep(l, &test->name, buf_str(name));
}

struct error *test_list_number_repeats(struct test_list *l)
{
	struct strmap seen = { 0 };
	struct buf name = { 0 };
	struct error *err = NULL;

	/* The largest files are sorted, and need no table. */
	if (is_ascending(l))
		return NULL;
	for (size_t i = 0; !err && i < l->entries.len; i++)
		err = make_unique(l, &l->entries.items[i], &seen, &name);
	strmap_release(&seen);
	buf_release(&name);
	return err;
}

uint64_t test_list_hash(const struct test_list *l)
{
	uint64_t hash = 0;

	vec_for_each(test, &l->entries)
		hash = hash_u64(hash + hash_bytes(test->name.ptr, test->name.len) + test->duration +
				outcome_of(test->status));
	return hash;
}

static struct error *emit(struct sink sink, struct record *rec, struct str name, struct str log)
{
	record_set_str(rec, F_NAME, name);
	if (log.len)
		record_set_str(rec, F_LOG, log);
	return sink_put(sink, rec);
}

static struct error *emit_suite(struct sink sink, const struct test_suite *suite)
{
	struct record rec;

	record_init(&rec, REC_SUITE);
	record_set_i64(&rec, F_STATUS, suite->status);
	if (suite->timeout)
		record_set_u64(&rec, F_TIMEOUT, 1);
	if (suite->has_duration)
		record_set_u64(&rec, F_DURATION, suite->duration);
	return emit(sink, &rec, suite->name, suite->log);
}

static struct error *emit_test(struct sink sink, const struct listed_test *test)
{
	struct record rec;

	record_init(&rec, REC_TEST);
	record_set_str(&rec, F_OUTCOME, test->status);
	if (test->suite)
		record_set_str(&rec, F_SUITE, test->suite->name);
	if (test->reported.ptr != test->name.ptr)
		record_set_str(&rec, F_ORIGINAL, test->reported);
	if (test->retries)
		record_set_u64(&rec, F_RETRIES, test->retries);
	if (test->has_duration)
		record_set_u64(&rec, F_DURATION, test->duration);
	return emit(sink, &rec, test->name, test->log);
}

struct error *test_list_emit(const struct test_list *l, struct sink sink,
			     bool (*wanted)(struct str name))
{
	for (size_t i = 0; i < strmap_len(&l->suites); i++) {
		const struct test_suite *suite = strmap_at(&l->suites, i)->ptr;

		if (suite->described && (!wanted || wanted(suite->name)))
			TRY(emit_suite(sink, suite));
	}
	vec_for_each(test, &l->entries)
		if (!wanted || wanted(test->name))
			TRY(emit_test(sink, test));
	return NULL;
}

void test_list_clear(struct test_list *l)
{
	l->entries.len = l->quota.used = 0;
	strmap_clear(&l->suites);
	arena_clear(&l->arena);
}

void test_list_release(struct test_list *l)
{
	vec_release(&l->entries);
	strmap_release(&l->suites);
	arena_release(&l->arena);
}
