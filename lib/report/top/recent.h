/* The samples of the last few seconds. Memory follows their distinct stacks, and nothing else. */
#pragma once

#include "base/strmap.h"
#include "stream/record.h"

enum { RECENT_SLOTS = 20 };

/*
 * Its time goes with the stream's, so that a recording may come faster than it was made, and
 * at least as fast as the clock, so that a program that falls idle fades from view.
 */
struct recent {
	uint64_t span; /* in nanoseconds; the caller sets it, and zeroes the rest */
	uint64_t now;  /* since the first sample */
	bool unnamed;  /* a sample has not been through pbuildid */

	/* Private. */
	struct recent_slot {
		struct strmap stacks; /* each one's number is its period */
		uint64_t samples, lost;
	} slots[RECENT_SLOTS];
	uint64_t first_clock; /* 0 before the first sample */
	uint64_t offset;      /* from our time to the current run's, */
	bool has_offset;      /* once that has had a sample */
	struct buf key;
};

/* For a struct sink. */
struct error *recent_put(void *recent, struct record *rec);

/* Lets time pass. */
void recent_tick(struct recent *r);

/* Gives @sink a sample for each of the slots' stacks: the @waits, or all others. */
struct error *recent_replay(const struct recent *r, bool waits, struct sink sink);

struct recent_totals {
	uint64_t samples, lost;
	uint64_t span; /* that they cover */
};

struct recent_totals recent_totals(const struct recent *r);

void recent_release(struct recent *r);
