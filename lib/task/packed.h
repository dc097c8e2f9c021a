/*
 * The `switches` record: many `switch` and `wakeup` records in about three bytes
 * each, with nothing lost. pstream(5) gives the layout.
 */
#pragma once

#include "stream/record.h"

enum { PACKED_SLOTS = 32, PACKED_IDS = 5 };

/* The CPU and the tasks of a recent entry, so that the next like it can be short. */
struct packed_slot {
	uint64_t present; /* a bit for each id */
	int64_t ids[PACKED_IDS];
};

/* All zeroes is an empty one. */
struct packer {
	struct buf data;
	uint64_t first, last; /* times */
	struct packed_slot slots[PACKED_SLOTS];
};

/* Would an entry say all that @rec does? */
bool packer_takes(const struct record *rec);

/* @rec is one that it takes, and no earlier than the last. */
void packer_add(struct packer *p, const struct record *rec);

/* Gives @out a `switches` record, unless it would be empty, and starts another. */
struct error *packer_flush(struct packer *p, struct sink out);

void packer_release(struct packer *p);

/* Gives @out the records in @switches. */
struct error *unpack_switches(const struct record *switches, struct sink out);
