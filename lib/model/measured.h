/*
 * All that a source measured: its runs with their tests, its metrics and its
 * samples, as far as selected. A report looks at one of these, a comparison at
 * two, and a history at one for each revision.
 */
#pragma once

#include "model/metrics.h"
#include "model/profile.h"
#include "model/selection.h"

struct measured {
	/* The caller sets these, and zeroes the rest. */
	const struct selection *selection;
	const char *group_by; /* a field of records or of runs that keeps them apart; or NULL */
	struct sink rest;     /* gets each record that meets the conditions, unless put is NULL */
	struct test_filter test_filter;
	bool join_parts; /* a run with the id of the one before, but not its name, adds its tests
			    there */

	struct runs runs;
	runvec tested; /* those with an id, a test or a suite */
	struct metrics metrics;
	struct profile profile;
	struct run *run; /* the current one; NULL if it is not selected */
	uint64_t records;
	bool admitted, passed_over; /* has a run or a result met the conditions, or failed to? */

	/* Private, for the current run. */
	struct record *run_record;
	struct run *tests_go_to;
	struct cpu_time {
		double user, system, clock;
	} spent;
	uint64_t origin;
	bool origin_is_settled;
	VEC(struct early_sample) early;
	struct buf group;
};

/* For a struct sink. Records outside any run belong to the last one, or to a nameless one. */
struct error *measured_put(void *measured, struct record *rec);

/* Does --time select this moment of the current run? */
static inline bool measured_in_range(const struct measured *m, uint64_t time)
{
	return time_range_holds(&m->selection->time, m->origin, time);
}

/* Does it select any moment from @start to @end? */
static inline bool measured_overlaps(const struct measured *m, uint64_t start, uint64_t end)
{
	const struct time_range *range = &m->selection->time;

	return time_range_holds(&(struct time_range){ .to = range->to }, m->origin, start) &&
	       time_range_holds(&(struct time_range){ .from = range->from }, m->origin, end);
}

/* Call it after the last record. */
struct error *measured_finish(struct measured *m);

void measured_release(struct measured *m);
