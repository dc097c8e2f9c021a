/*
 * All that a source measured: its runs with their tests, its metrics and its
 * samples, as far as selected. A report looks at one of these, a comparison at
 * two, and a history at one for each revision.
 */
#pragma once

#include "model/commands.h"
#include "model/core-types.h"
#include "model/latency.h"
#include "model/metrics.h"
#include "model/profile.h"
#include "model/selection.h"
#include "task/scrub.h"

/* Is told of each sample that counts. */
struct charge_hook {
	struct error *(*call)(void *ctx, const struct stack *stack, uint64_t time, uint64_t period);
	void *ctx;
};

struct measured {
	/* The caller sets these, and zeroes the rest. */
	const struct selection *selection;
	const char *group_by;	    /* the fields that keep records apart, with commas; or NULL */
	const char *sample_keys;    /* more of them, for samples alone */
	const char *weight;	    /* the field that samples weigh, if not their period */
	struct charge_hook charged; /* optional */
	struct sink rest; /* gets each record that meets the conditions, unless put is NULL */
	struct test_filter test_filter;
	bool join_parts; /* a run with the id of the one before, but not its name, adds its tests
			    there */

	struct runs runs;
	runvec tested; /* those with an id, a test or a suite */
	struct metrics metrics;
	struct profile profile;
	struct latency latency;
	struct run *run; /* the current one; NULL if it is not selected */
	uint64_t records;
	uint64_t weighed, weights;  /* how many samples had the `weight` field, and its sum */
	bool admitted, passed_over; /* has a run or a result met the conditions, or failed to? */

	/* Private, for the current run. */
	struct core_types core_types;
	struct record *run_record;
	struct run *tests_go_to;
	struct cpu_time {
		double user, system, clock;
	} spent;
	struct run_origin origin;
	VEC(struct early_sample) early;
	struct scrubber scrubber;
	struct buf group;
	bool by_command;
	struct process_commands commands;
};

/* For a struct sink. Records outside any run belong to the last one, or to a nameless one. */
struct error *measured_put(void *measured, struct record *rec);

/* How many fields `group_by` has. */
static inline size_t measured_keys(const struct measured *m)
{
	return m->group_by ? 1 + str_count(str_from(m->group_by), ',') : 0;
}

/* The one of them at @index; empty if there are not so many. */
struct str measured_key(const struct measured *m, size_t index);

bool measured_has_key(const struct measured *m, const char *key);

/* Would it make no difference if like samples came as one? See model/sums.h. */
static inline bool measured_only_adds(const struct measured *m)
{
	return !m->group_by && !m->sample_keys && !m->weight && !m->charged.call && !m->rest.put &&
	       !m->selection->where.len && !time_range_is_set(&m->selection->time);
}

/* What the samples of @stack have in the field at @index of `group_by`, and then `sample_keys`. */
struct str stack_value(const struct stack *stack, size_t index);

/* Does --time select this moment of the current run? */
static inline bool measured_in_range(const struct measured *m, uint64_t time)
{
	return time_range_holds(&m->selection->time, m->origin.time, time);
}

/* Does it select any moment from @start to @end? */
static inline bool measured_overlaps(const struct measured *m, uint64_t start, uint64_t end)
{
	const struct time_range *range = &m->selection->time;

	return time_range_holds(&(struct time_range){ .to = range->to }, m->origin.time, start) &&
	       time_range_holds(&(struct time_range){ .from = range->from }, m->origin.time, end);
}

/* Call it after the last record. */
struct error *measured_finish(struct measured *m);

void measured_release(struct measured *m);
