/* What one test did, revision after revision; and in each leg of a matrix, if those differ. */
#pragma once

#include "compare/legs.h"

enum test_state { TEST_PASSING, TEST_FAILING, TEST_BOTH };

/* Revisions in a row, leaving out those that did not run the test, in which it did the same. */
struct test_streak {
	uint32_t first, last, length;
	enum test_state state;
};

/* What one run says of it. */
struct test_attempts {
	const struct run_legs *legs;
	uint32_t revision, passed, failed;
};

/* The owner sets the strings, which end in NUL, and zeroes the rest. */
struct test_history {
	struct str label, run_label, name; /* of a leg, the first names that too */
	VEC(struct test_streak) past;
	struct test_streak now;
	uint32_t attempts, failures;
	VEC(struct test_history) legs; /* if there are any, they stand for it */
	bool is_disputed;	       /* runs of one revision have disagreed */

	/* Private. */
	struct test_attempts open;	/* those that are not yet in a streak */
	VEC(struct test_attempts) held; /* since the dispute, until it is known which legs last */
	enum leg_kind kind;		/* of its legs */
	const struct leg *leg;		/* that it is; NULL for all that do not last */
};

/* Revisions come in order. */
struct error *test_history_add(struct test_history *t, struct test_attempts a);

/* Once a revision has been added, a disputed test must be shown its attempts again. */
struct error *test_history_hold(struct test_history *t, struct test_attempts a);

/* Call it after the last. The labels of legs are made in @arena. */
struct error *test_history_close(struct test_history *t, struct arena *arena);

/* That of the leg that @run is in, or @t if it has no legs; else NULL. */
const struct test_history *test_history_in(const struct test_history *t, const struct run *run);

/* Has it both passed and failed in one revision, or flipped again and again without staying? */
bool test_is_flaky(const struct test_history *t);

void test_history_release(struct test_history *t);
