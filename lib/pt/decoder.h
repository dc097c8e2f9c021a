/*
 * A stage that turns the `aux` records of Intel PT into what the threads did.
 * All else passes through. From a run's `auxinfo` on it holds the records back
 * until the run ends, and then gives them among its own in order of time.
 */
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
	bool disassemble; /* with DECODE_INSNS */
	uint64_t period;  /* with DECODE_SAMPLES; at least 1 */
	bool salvage;	  /* after a gap, go on from the next address of any kind */
	size_t threads;
	int64_t tid; /* negative for all */
	struct time_range time;
	const struct locator *locator;
	const struct diag *diag;
};

struct trace_decoder;

/* Copies @opts. NULL when memory runs out. */
struct trace_decoder *trace_decoder_new(const struct decode_options *opts, struct sink next);
struct sink trace_decoder_sink(struct trace_decoder *d);

/* Decodes what is left of a run that has no `end`. */
struct error *trace_decoder_finish(struct trace_decoder *d);

/* Accepts NULL. */
void trace_decoder_free(struct trace_decoder *d);
