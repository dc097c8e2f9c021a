/*
 * The TSC, as the timing packets tell it. TSC packets give its value, MTC counts
 * the crystal from the last TMA, and CYC counts core cycles from either.
 */
#pragma once

#include "pt/setup.h"

/* All zeroes, but for `near`, is one that knows nothing yet. */
struct timing {
	uint64_t near; /* supplies the top byte, which packets leave out; may be 0 */
	uint64_t tsc;  /* 0 until it is known */

	uint64_t crystal_base, crystal_ticks; /* the TSC at an MTC period's start; ticks since */
	unsigned last_mtc, mtc_mask;	      /* no mask until a TMA */

	uint64_t cycle_base, cycles;
	unsigned core_ratio;
};

/* Takes in any packet. True if it has changed the TSC. */
bool timing_apply(struct timing *t, const struct trace_setup *setup,
		  const struct pt_packet *packet);
