/* Where one metric has changed over its history, and whether a commit is to blame. */
#pragma once

#include "compare/history.h"
#include "compare/verdict.h"
#include "stats/changes.h"

struct metric_step {
	enum verdict verdict;
	size_t from, to;      /* among the metric's points */
	double before, after; /* in its common unit */
	enum platform_part
		part; /* that changed, for VERDICT_MACHINE; PLATFORM_PARTS for its load */
};

/* All zeroes is a new one. It serves for one metric after another. */
struct metric_steps {
	VEC(struct metric_step) found;
	double last_outlier; /* by which percentage the last value alone is off; or 0 */

	/* Private. */
	const struct metric_history *metric;
	double unit; /* 0 for logarithms; else what values are divided by */
	double threshold;
	VEC(double) values, scratch;
	changevec changes;
	struct strmap cpus;
};

/* @threshold is in percent. */
struct error *metric_steps_find(struct metric_steps *s, const struct metric_history *m,
				double threshold);

void metric_steps_release(struct metric_steps *s);
