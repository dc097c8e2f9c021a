/* Test results gathered from records: each run's counts, its suites, and chosen tests. */
#pragma once

#include "base/table.h"
#include "result/tests/outcome.h"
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

/* All strings in a book have a NUL after them, and none is NULL. */
struct book_suite {
	struct str name, log;
	struct test_tally tally;
	uint64_t duration;
	int64_t status;
	bool has_duration, timeout;
};

struct book_test {
	struct str name, status, log;	/* the name is the one that was reported */
	const struct book_suite *suite; /* or NULL */
	uint64_t duration;
};

struct book_run {
	struct str id; /* or else its name */
	struct str source, series, machine, libc;
	struct test_tally tally;
	struct table suites; /* of struct book_suite */
	VEC(struct book_test) tests;
};

/* The caller sets the first two members, and zeroes the rest. */
struct book {
	bool keep_all;	  /* and not only the tests that failed */
	const char *only; /* keep just the tests of this name; or NULL */

	VEC(struct book_run) runs; /* those with a test or a suite */

	/* Private. */
	struct arena arena;
	struct book_run next; /* until it proves to have tests */
	bool in_last;	      /* records belong to the last of the runs */
};

/* A sink. */
struct error *book_put(void *book, struct record *rec);

static inline const struct book_suite *book_suite_at(const struct book_run *run, size_t index)
{
	return table_at(&run->suites, index)->ptr;
}

void book_release(struct book *book);
