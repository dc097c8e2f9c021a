/* What changed in a history, and at which commit. */
#pragma once

#include "compare/gate.h"
#include "compare/history.h"

#define NO_REVISION UINT32_MAX

/* Of a metric or of a test; the other is NULL. */
struct history_change {
	enum verdict verdict;
	const struct metric_history *metric;
	const struct test_history *test;
	uint32_t from, to; /* the last revision before it, or NO_REVISION; and the first after it */
	double before, after; /* the levels of a metric, in its common unit */
	double percent; /* by which that changed; or of a flaky test's attempts, the failures */
	const char *function; /* that accounts for it; or NULL */
	const char *note;     /* or NULL */
};

static inline struct str change_label(const struct history_change *change)
{
	return change->test ? change->test->label : change->metric->label;
}

static inline struct str change_name(const struct history_change *change)
{
	return change->test ? change->test->name : change->metric->name;
}

/* A metric that the gate admits. */
struct metric_overview {
	const struct metric_history *metric;
	size_t changes;
	double last_outlier; /* by which percentage its last value alone is off; or 0 */
};

/* The caller sets the first two members, and zeroes the rest. */
struct history_changes {
	const struct history *history;
	const struct gate *gate; /* for its thresholds and globs */

	VEC(struct metric_overview) overviews; /* those with changes first */
	VEC(struct history_change) all;	       /* tests, then metrics; the latest first */
	size_t always_failing;		       /* tests */
	struct arena arena;
};

struct error *history_find_changes(struct history_changes *c);
void history_changes_release(struct history_changes *c);
