/* The `run` record of a perf.data, from what tells of its machine and command. */
#pragma once

#include "import/perf/format.h"
#include "import/perf/workload.h"
#include "stream/record.h"

struct perf_run {
	struct record
		record; /* its strings are here, or in the arena that the functions are given */
	struct perf_workload workload;
	bool has_target, all_tasks; /* from perf's map of threads */
	bool some_cpus;		    /* -C or -G */
};

void perf_run_init(struct perf_run *run);

/* Ignores the features that say nothing of the run. */
struct error *perf_run_read_feature(struct perf_run *run, struct arena *arena, uint64_t feature,
				    struct cursor *c);

/* @on_exec tells below whether an event has enable_on_exec, and so follows the workload. */

/* Is the run to be named by the workload's exec, which has not been seen yet? */
bool perf_run_awaits_name(const struct perf_run *run, bool on_exec);

/* Adds what the features have not told. @attr is the first event's. */
void perf_run_complete(struct perf_run *run, const struct perf_event_attr *attr, bool on_exec);

/* Would the workload's exit have been recorded, and was it not? */
bool perf_run_lacks_exit(const struct perf_run *run, bool on_exec);
