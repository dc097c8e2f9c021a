/* What an `auxinfo` record says of a trace: the CPU that wrote it, and its clocks. */
#pragma once

#include <intel-pt.h>

#include "stream/record.h"

struct trace_setup {
	struct pt_cpu cpu;
	struct pt_errata errata;
	bool per_thread;
	bool only_given; /* threads */

	bool has_clock; /* if not, TSC cannot be turned into time */
	uint64_t time_mult, time_zero;
	unsigned time_shift;

	unsigned mtc_shift;	   /* an MTC comes every 2^this ticks of the crystal */
	uint32_t tsc_num, tsc_den; /* TSC ticks to one of the crystal; 0 if unknown */
	uint32_t nominal_ratio;	   /* TSC ticks to one of the bus; 0 if unknown */
};

struct error *trace_setup_parse(struct trace_setup *setup, const struct record *auxinfo);

/* The sum wraps, as the kernel's does. */
static inline uint64_t trace_time(const struct trace_setup *setup, uint64_t tsc)
{
	uint64_t low = tsc & ((UINT64_C(1) << setup->time_shift) - 1);

	return setup->time_zero + (tsc >> setup->time_shift) * setup->time_mult +
	       (low * setup->time_mult >> setup->time_shift);
}
