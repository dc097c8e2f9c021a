/*
 * Most samples repeat an earlier one, at another time. Where the end of a pipeline only adds them
 * up, it says so (stream/handshake.h), and this stage does that sum early: samples that differ
 * only in `time` and `period` go on as one. Naming and folding frame-pointer samples then takes
 * less than half the time. No sample passes another kind of record.
 */
#pragma once

#include "base/strmap.h"
#include "stream/writer.h"

struct sample_sums {
	/* The caller sets these, and zeroes the rest. */
	struct sink next;
	struct writer *writer; /* where the records end up: its reader is the one who may ask */
	bool asks_in_turn;     /* they come from standard input */

	enum { SUMS_UNASKED, SUMS_ASKED, SUMS_IMPOSSIBLE } state;
	uint64_t records;
	struct strmap held;
	size_t bytes;
	struct buf key;
};

struct sink sums_sink(struct sample_sums *s);

/* Passes on all that is held. Call it after the last record, even if that was cut. */
struct error *sums_flush(struct sample_sums *s);

/* Does that, and flushes the writer. */
struct pause_hook sums_flush_hook(struct sample_sums *s);

void sums_release(struct sample_sums *s);
