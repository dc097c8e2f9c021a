/* The tests of one run, held until all are known: a name may depend on what follows it. */
#pragma once

#include "formats/quota.h"
#include "model/tests.h"

struct listed_test {
	struct str name;     /* what it pairs on */
	struct str reported; /* what its harness called it */
	struct str status, log;
	const struct test_suite *suite; /* or NULL */
	uint64_t duration;
	uint32_t retries;
	bool has_duration;
};

/* The owner sets the quota, and zeroes the rest. */
struct test_list {
	struct quota quota;
	VEC(struct listed_test) entries;
	struct strmap suites;
	struct arena arena;
};

/* Appends a test with a copy of @name. The @status is borrowed. */
struct error *test_list_add(struct test_list *l, struct str name, struct str status);

/* It moves when the next is added. */
static inline struct listed_test *test_list_last(const struct test_list *l)
{
	return &vec_last(&l->entries);
}

/* Sets *@field to a copy of @text. */
struct error *test_list_keep(struct test_list *l, struct str *field, struct str text);

/* Puts @parent and @separator before the name of @test. */
struct error *test_list_prefix(struct test_list *l, struct listed_test *test, struct str parent,
			       char separator);

/* Finds or adds the suite called @name. */
struct error *test_list_suite(struct test_list *l, struct str name, struct test_suite **suite);

/* Puts @test in the suite called @name, unless that is empty. */
struct error *test_list_place(struct test_list *l, struct listed_test *test, struct str name);

/* Refuses a long @name for a suite or a parent, since each test below it gets a copy. */
struct error *check_group_name(struct str name);

/* Makes names unique: the second "x" becomes "x#2". */
struct error *test_list_number_repeats(struct test_list *l);

/* A hash of the names, statuses and durations. */
uint64_t test_list_hash(const struct test_list *l);

/* Emits the suites and tests whose names @wanted accepts; all if it is NULL. */
struct error *test_list_emit(const struct test_list *l, struct sink sink,
			     bool (*wanted)(struct str name));

/* Empties @l, but keeps memory for the next run. */
void test_list_clear(struct test_list *l);

void test_list_release(struct test_list *l);
