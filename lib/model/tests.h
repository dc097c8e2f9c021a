/* Test results gathered from records: each run's counts, its suites, and chosen tests. */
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

/* All strings in the results have a NUL after them, and none is NULL. */
struct test_suite {
	struct str name, log;
	struct test_tally tally;
	uint64_t duration;
	int64_t status;
	bool has_duration, timeout;
};

struct test_case {
	struct str name, status, log;	/* the name is the one that was reported */
	const struct test_suite *suite; /* or NULL */
	uint64_t duration;
};

struct test_run {
	struct str id; /* or else its name */
	struct str source, series, machine, libc;
	struct test_tally tally;
	struct strmap suites; /* of struct test_suite */
	VEC(struct test_case) tests;
};

/* The caller sets the first two members, and zeroes the rest. */
struct test_results {
	bool keep_all;	  /* and not only the tests that failed */
	const char *only; /* keep just the tests of this name; or NULL */

	VEC(struct test_run) runs; /* those with a test or a suite */

	/* Private. */
	struct arena arena;
	struct test_run next; /* until it proves to have tests */
	bool in_last;	      /* records belong to the last of the runs */
};

/* A sink. */
struct error *test_results_put(void *results, struct record *rec);

static inline const struct test_suite *test_suite_at(const struct test_run *run, size_t index)
{
	return strmap_at(&run->suites, index)->ptr;
}

void test_results_release(struct test_results *results);
