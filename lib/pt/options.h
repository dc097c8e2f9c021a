/* What a trace is decoded into, and how. */
#pragma once

#include "elf/locate.h"
#include "stream/select.h"

enum decode_mode {
	DECODE_CALLS,
	DECODE_BRANCHES,
	DECODE_INSNS,
	DECODE_SAMPLES,
	DECODE_SUMMARY,
};

struct decode_options {
	enum decode_mode mode;
	bool expects_trace; /* the user chose the mode, so say if there is none */
	bool disassemble;   /* with DECODE_INSNS */
	uint64_t period;    /* with DECODE_SAMPLES; at least 1 */
	bool salvage;	    /* after a gap, go on from the next address of any kind */
	size_t threads;
	int64_t tid; /* negative for all */
	struct time_range time;
	const struct locator *locator;
	const struct diag *diag;
};
