/*
 * The tests of one run, held until all are known: a test's name and suite may
 * depend on what follows it. All zeroes is an empty batch.
 */
#pragma once

#include "base/strmap.h"
#include "formats/emit.h"

/* Its names have a NUL after them. Strings that are empty are left out. */
struct batch_test {
	struct str name, status, log;
	const char *suite, *original; /* or NULL */
	uint64_t duration;	      /* or NO_DURATION */
};

struct batch_suite {
	struct str log;
	uint64_t duration; /* or NO_DURATION */
	int64_t status;
	bool described; /* if not, only its tests tell of it, and it gets no record */
	bool timeout;
};

struct batch {
	struct arena arena;
	VEC(struct batch_test) tests;
	struct strmap suites; /* of struct batch_suite */
};

/* Appends a test with a copy of @name. It moves with the next one. NULL when memory runs out. */
struct batch_test *batch_add(struct batch *b, struct str name, struct str status);

/* Sets *@field to a copy of @text. */
struct error *batch_keep(struct batch *b, struct str *field, struct str text);

/* The suite called @name, described from now on. NULL when memory runs out. */
struct batch_suite *batch_describe(struct batch *b, struct str name);

struct error *batch_set_suite(struct batch *b, struct batch_test *test, struct str name);

/* Gives @test a copy of @name, and remembers what it was first called. */
struct error *batch_rename(struct batch *b, struct batch_test *test, struct str name);

/* Refuses a long @name for a suite or a parent, since each test below it gets a copy. */
struct error *batch_check_group(struct str name);

/* Makes names unique: the second "x" becomes "x#2". */
struct error *batch_number_repeats(struct batch *b);

/* Emits the suites and tests whose names @wanted accepts; all if it is NULL. */
struct error *batch_emit(const struct batch *b, const struct result_file *file,
			 bool (*wanted)(struct str name));

/* Numbers repeats and emits all, as a run called @name. Consumes and returns @cut, if any. */
struct error *batch_emit_run(struct batch *b, const struct result_file *file, const char *name,
			     struct error *cut);

void batch_clear(struct batch *b);
void batch_release(struct batch *b);
