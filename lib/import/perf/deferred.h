/*
 * Deferred call chains (Linux 6.19). A sample has only a cookie in the place of its user
 * frames, which follow in a record of their own once the thread leaves the kernel. Such a
 * sample is held until then, and with it all later records, so that they stay in order.
 */
#pragma once

#include "abi/decoder.h"
#include "base/idmap.h"

/* A thread may sleep in the kernel for ever. Past this, its sample goes on as truncated. */
#define DEFERRED_HELD_MAX (256 * MIB)

/* The caller sets `decoder`, and zeroes the rest. */
struct deferred {
	struct abi_decoder *decoder;
	struct buf held; /* raw records, of which those before `front` are done */
	size_t front;
	struct idmap chains; /* from a cookie to a copy of its record, while that is held */
};

/* Takes the next record in time order. */
struct error *deferred_add(struct deferred *d, struct str raw);

/*
 * Lends, until the next call, the oldest record if it need not wait or the recording has
 * @ended; and the record of its user frames, or an empty one. False if there is none.
 */
bool deferred_next(struct deferred *d, bool ended, struct str *raw, struct str *chain);

void deferred_release(struct deferred *d);
