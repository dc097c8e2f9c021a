/* The `run` record of a perf.data, from the features that tell of its machine and command. */
#pragma once

#include "import/perf/format.h"
#include "stream/record.h"

/* Starts @run. Its strings will live in the arena that the others are given. */
void perf_run_init(struct record *run);

/* Ignores the features that say nothing of the run. */
struct error *perf_run_read_feature(struct record *run, struct arena *arena, uint64_t feature,
				    struct cursor *c);

/* @attr is the first event's. */
void perf_run_set_clock(struct record *run, const struct perf_event_attr *attr);
