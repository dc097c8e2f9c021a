/* The tests of one run: their counts, their suites, and as many of them as are wanted. */
#pragma once

#include "base/strmap.h"
#include "model/outcome.h"
#include "stream/record.h"

struct test_tally {
	uint64_t passed, failed, skipped;
};

static inline uint64_t test_tally_total(struct test_tally t)
{
	return t.passed + t.failed + t.skipped;
}

static inline void test_tally_add(struct test_tally *sum, struct test_tally more)
{
	sum->passed += more.passed;
	sum->failed += more.failed;
	sum->skipped += more.skipped;
}

/* All strings here have a NUL after them, and none is NULL. */
struct test_suite {
	struct str name, log;
	struct test_tally tally;
	uint64_t duration;
	int64_t status;
	bool has_duration, timeout;
	bool described; /* it has a record of its own, and is not only named by tests */
};

/* There may be millions of tests, and those that fared alike share one of these. */
struct test_result {
	struct str status, log;
	struct str original;		/* the test's name in its harness, if that is another */
	const struct test_suite *suite; /* or NULL */
	uint64_t duration;
	uint32_t retries; /* attempts that failed, besides the one that has the status */
	enum outcome outcome;
};

struct test {
	struct str name; /* what it pairs on */
	const struct test_result *result;
};

/* What its harness called it. */
static inline struct str test_reported(const struct test *t)
{
	return t->result->original.len ? t->result->original : t->name;
}

/* What to keep. All zeroes keeps the tests that failed. */
struct test_filter {
	bool keep_all;
	bool durations;	  /* without this they are 0 */
	const char *only; /* just the tests of this name; or NULL */
};

/* All zeroes is empty. */
struct tests {
	VEC(struct test) kept;
	struct test_tally tally; /* of all, kept or not */
	struct strmap suites;

	/* Private. */
	const struct test_result *latest[OUTCOMES];
	bool renumbered;
};

/* Takes a `test` or a `suite` record. Its strings are copied to @arena. */
struct error *tests_add(struct tests *t, struct arena *arena, const struct test_filter *filter,
			const struct record *rec);

/* Finds or adds one among @suites. NULL when memory runs out. */
struct test_suite *suite_called(struct strmap *suites, struct str name);

static inline const struct test_suite *tests_suite(const struct tests *t, size_t index)
{
	return strmap_at(&t->suites, index)->ptr;
}

/*
 * Tests that share a name are told apart as "x", "x#2" and so on, in an order that may
 * be chance. This deals the numbers out again, so that they pair with another run's.
 */
struct error *tests_number_worst_first(struct tests *t);

/* The status of a suite that went wrong in a way that its tests do not show; else empty. */
struct str suite_mishap(const struct test_suite *suite);

void tests_release(struct tests *t);
