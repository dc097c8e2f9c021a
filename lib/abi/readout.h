/* Counter values as the kernel lays them out for an event's read_format, singly or as a group. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

struct readout {
	uint64_t format;
	uint64_t enabled, running; /* 0 unless the format has them */
	struct cursor rest;
	uint64_t left;
	uint64_t value, id; /* of the current counter; the ID is 0 unless the format has it */
};

/* Takes the whole of one from @c. */
struct readout readout_take(struct cursor *c, uint64_t format);

/* Moves to the next counter, or at first to the first. */
bool readout_next(struct readout *r);
