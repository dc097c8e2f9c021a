/*
 * Follows the /tmp/perf-PID.map that a JIT compiler appends to. The file has no
 * times, so reading it as it grows is what tells apart two uses of one address.
 */
#pragma once

#include "base/idmap.h"
#include "stream/record.h"

/* Set `out`, and zero the rest. */
struct jit_tail {
	struct sink out;
	struct idmap processes;
	uint64_t turn;
	struct buf text;
};

/* Takes every record before it is written, and first writes the `jit` records that it may need. */
struct error *jit_tail_apply(struct jit_tail *j, const struct record *rec);

/* The files may have grown: call this before each batch of records. */
static inline void jit_tail_next_turn(struct jit_tail *j)
{
	j->turn++;
}

void jit_tail_release(struct jit_tail *j);
