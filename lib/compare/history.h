/* What each metric and each test did, revision after revision. */
#pragma once

#include "compare/noise.h"
#include "compare/test-history.h"
#include "model/measured.h"

/* Where a revision ran, as far as its runs say. */
enum platform_part { PLATFORM_CPU, PLATFORM_HOST, PLATFORM_KERNEL, PLATFORM_PARTS };

struct platform {
	struct str part[PLATFORM_PARTS];
};

/* One metric in one revision. */
struct history_point {
	uint32_t revision, batches;
	const struct platform *platform;
	double value;	  /* the median of its batches' medians, in the common unit */
	double queued;	  /* the share of that which was spent waiting for a CPU */
	double low, high; /* the 95% interval of its runs; NAN for a single one */
};

/* Its strings end in NUL. */
struct metric_history {
	struct str label, run_name, name, given_unit;
	struct unit unit;
	struct noise noise;
	bool higher_is_better, about_machine, is_exact;
	VEC(struct history_point) points;
};

struct history_revision {
	struct str commit;
	bool has_samples;
};

/* The caller sets the first member, and zeroes the rest. */
struct history {
	double noise;				/* between batches, in percent */
	VEC(struct history_revision) revisions; /* the oldest first */
	struct strmap metrics, tests;

	/* Private. */
	struct strmap benchmarks, platforms, legs[LEG_KINDS];
	bool has_disputes;
	struct buf key;
	VEC(double) values, medians;
	double queued, freedom, critical;
};

/* Adds the next revision. @m has kept all its tests, and need not outlive the call. */
struct error *history_add(struct history *h, struct history_revision revision,
			  const struct measured *m);

/* Call it after the last. */
struct error *history_close(struct history *h);

static inline const struct metric_history *history_metric(const struct history *h, size_t index)
{
	return strmap_at(&h->metrics, index)->ptr;
}

static inline const struct test_history *history_test(const struct history *h, size_t index)
{
	return strmap_at(&h->tests, index)->ptr;
}

/* These take a run of any source, and return NULL for what the history does not have. */
const struct metric_history *history_find_metric(struct history *h, const struct run *run,
						 struct str name);
const struct test_history *history_find_test(struct history *h, const struct run *run,
					     struct str name, bool is_suite);

void history_release(struct history *h);
