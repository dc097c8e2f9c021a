/* Choosing records by time and by the values of their fields. */
#pragma once

#include "base/options.h"
#include "stream/record.h"

/*
 * "A..B", where either may be left out. A bare whole number is a time as the
 * stream gives it, in nanoseconds. With a unit or a point (1.5, 2s, 250ms) it
 * counts from the run's first record. A is included and B is not.
 */
struct time_range {
	struct time_bound {
		bool given, relative;
		uint64_t value;
	} from, to;
};

/* The setter for an OPT_CALL whose target is a struct time_range. */
struct error *option_time_range(const struct option_spec *spec, const char *text);

static inline bool time_range_is_set(const struct time_range *range)
{
	return range->from.given || range->to.given;
}

/*
 * A run starts at its first time. If that is a sample's, the samples may have
 * been shuffled, and the start is only settled once all of them are known.
 */
struct run_origin {
	uint64_t time;
	bool settled;
};

#define NO_RUN_ORIGIN ((struct run_origin){ UINT64_MAX, false })

/* Takes each record of a run, until it is settled. */
void run_origin_follow(struct run_origin *origin, const struct record *rec);

/* @origin is the time at which the run starts. */
bool time_range_holds(const struct time_range *range, uint64_t origin, uint64_t time);

/* Cuts a span to what lies within @range. False if nothing does. */
bool time_range_clip(const struct time_range *range, uint64_t origin, uint64_t *start,
		     uint64_t *length);

/*
 * Does @rec have the field @key, with this @value? Numbers compare as numbers,
 * and a list matches if one of its items does.
 */
bool record_matches(const struct record *rec, struct str key, struct str value);
