/* The records of a trace of CPUs as a perf.data file, so that perf can decode it too. */
#pragma once

#include "stream/record.h"

/* All zeroes is a new one. */
struct perf_data {
	struct buf info, traces, side_band;
	uint64_t config; /* of the intel_pt event */
	uint64_t now;
	bool mtc, cyc; /* the caller's */
};

/* Takes `auxinfo`, `comm`, `map`, `switch`, and one `aux` for each CPU. Writes the file at `end`.
 */
struct sink perf_data_sink(struct perf_data *p);
