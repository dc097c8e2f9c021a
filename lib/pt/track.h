/* The trace of one CPU or one thread, put together from its `aux` records. */
#pragma once

#include "base/spill.h"
#include "stream/record.h"

enum { NO_ID = -1 };

/* Bytes that follow each other without a loss. */
struct piece {
	uint64_t pos, len; /* in the track's bytes */
	uint64_t offset;   /* as the records count */
	bool loss_follows;
};

struct track {
	int64_t cpu, pid, tid; /* NO_ID where unknown; a CPU's track may name a thread too */
	uint64_t tsc_near;
	struct spill bytes;
	VEC(struct piece) pieces;
	VEC(uint64_t) losses; /* their offsets, until track_finish() */
};

struct error *track_add(struct track *t, struct spill_file *spill, const struct record *aux);

/* Splits the pieces at the losses, which may have come in any order. */
struct error *track_finish(struct track *t);

void track_release(struct track *t);
