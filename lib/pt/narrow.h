/* The part of a run that the user asks for: one thread, a range of time, or both. */
#pragma once

#include "stream/select.h"

struct narrowing {
	int64_t tid; /* negative for all */
	struct time_range range;
	uint64_t run_start; /* the first time in the run; 0 until there is one */
	uint64_t forked;    /* when the thread last got its stack from another process; or 0 */
};

/* Give it every record before decoding begins. */
void narrowing_foresee(struct narrowing *n, const struct record *rec);

/* Give it every record, and every time that is decoded, in order. */
void narrowing_apply(struct narrowing *n, const struct record *rec);

static inline void narrowing_see(struct narrowing *n, uint64_t time)
{
	if (!n->run_start)
		n->run_start = time;
}

static inline bool narrowing_is_set(const struct narrowing *n)
{
	return n->tid >= 0 || time_range_is_set(&n->range);
}

static inline bool narrowing_has_thread(const struct narrowing *n, int64_t tid)
{
	return n->tid < 0 || n->tid == tid;
}

static inline bool narrowing_has_time(const struct narrowing *n, uint64_t time)
{
	return time_range_holds(&n->range, n->run_start, time);
}

/* Is nothing wanted from @time on? */
bool narrowing_is_over(const struct narrowing *n, uint64_t time);

/* Records that define things are always kept, since the rest may need them. */
bool narrowing_keeps(const struct narrowing *n, const struct record *rec);
