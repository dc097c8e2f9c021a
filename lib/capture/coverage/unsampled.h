/* The CPU time of a run that its samples do not stand for, as `unsampled` records. */
#pragma once

#include "capture/coverage/census.h"
#include "capture/probe.h"

/* Do the samples of @event stand for CPU time? Only one event's do, or one on each core type. */
bool unsampled_measures_time(const probevec *probes, struct str event);

struct run_totals {
	const probevec *probes; /* with their totals */
	const struct census *census;
	uint64_t cpu_time; /* of the command and all that it waited for; 0 if it is not known */
	bool lost_samples;
};

/* Writes nothing if it is too little to matter. */
struct error *unsampled_write(const struct run_totals *totals, struct sink out);

/* Tells of a process that we leave running. */
struct error *unsampled_write_survivor(const struct census_task *task, struct sink out);
