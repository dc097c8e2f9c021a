/*
 * How long each call of a function took, from `call` and `return` records, whether
 * probes or a hardware trace made them; and what the slowest calls spent it on.
 */
#pragma once

#include "base/idmap.h"
#include "model/call-causes.h"
#include "model/metrics.h"
#include "stream/select.h"
#include "task/waits.h"

enum { SLOWEST_KEPT = 5 };

struct slow_call {
	uint64_t duration; /* 0 in a free place */
	uint64_t start;	   /* from that of its run */
	int64_t tid;
	struct call_cause
		causes[CAUSES_KEPT]; /* the largest first; `what` is NULL after the last */
};

struct function_latency {
	struct str name;
	VEC(uint64_t) durations; /* sorted, once latency_sort() has been called */
	uint64_t total;		 /* what a recursive call adds to its caller's counts once */
	uint64_t unknown;	 /* calls whose end was not seen */
	struct slow_call slowest[SLOWEST_KEPT]; /* the slowest first */

	/* Private. */
	size_t before_run;
	bool in_run;
};

/* All zeroes is empty. */
struct latency {
	struct strmap functions; /* in order of arrival */

	/* Private. */
	struct cause_namer causes;
	struct buf text;
	struct idmap threads;
	VEC(struct function_latency *) in_run;
	struct waits *waits; /* turns the switches of a capture into waits */
	bool probed;	     /* the run is of pcapture --latency */
	bool has_waits;	     /* and has been through pctxsw already */
};

/*
 * Takes every record of a run that began at @origin. A call counts if it is
 * @selected and starts within @range.
 */
struct error *latency_add(struct latency *l, const struct record *rec, bool selected,
			  const struct time_range *range, uint64_t origin);

/* Call it when @run is over. It gives @metrics the percentiles of the run, to be compared. */
struct error *latency_finish_run(struct latency *l, struct metrics *metrics, const struct run *run);

/* Call it after the last run. */
void latency_sort(const struct latency *l);

/* The least of @count @sorted durations that @percent of them do not exceed. */
uint64_t latency_percentile(const uint64_t *sorted, size_t count, unsigned percent);

static inline struct function_latency *latency_at(const struct latency *l, size_t index)
{
	return strmap_at(&l->functions, index)->ptr;
}

void latency_release(struct latency *l);
