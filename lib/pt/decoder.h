/*
 * A stage that turns the `aux` records of Intel PT into what the threads did.
 * All else passes through. From a run's `auxinfo` on it holds the records back
 * until the run ends, and then gives them among its own in order of time.
 */
#pragma once

#include "pt/options.h"

struct trace_decoder;

/* Copies @opts. NULL when memory runs out. */
struct trace_decoder *trace_decoder_new(const struct decode_options *opts, struct sink next);
struct sink trace_decoder_sink(struct trace_decoder *d);

/* Decodes what is left of a run that has no `end`. */
struct error *trace_decoder_finish(struct trace_decoder *d);

/* Accepts NULL. */
void trace_decoder_free(struct trace_decoder *d);
