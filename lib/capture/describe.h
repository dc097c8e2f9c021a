/* The records that frame a run: `run` and `event` before it, `count` and `end` after. */
#pragma once

#include "capture/probe.h"
#include "capture/session.h"

/* Gives a `run` record the name and settings that the user chose. It borrows from both. */
struct error *describe_label(struct record *run, const struct capture_options *opts,
			     struct arena *arena);

/* Writes the `run` record, unless that has been done. */
struct error *describe_run(const struct session *s, struct run_status *run);

/* Writes @found, a run that the workload has reported, as a part of @run. */
struct error *describe_reported_run(const struct session *s, const struct run_status *run,
				    const struct record *found);

struct error *describe_events(const struct session *s, const probevec *probes);

/* @was_enabled tells a count of nothing from none. */
struct error *describe_counts(const struct session *s, const probevec *probes, bool was_enabled);
struct error *describe_usage(const struct session *s, const struct workload_exit *outcome);

/* @reason is NULL unless the run failed through no doing of the workload's. */
struct error *describe_end(const struct session *s, const struct run_status *run,
			   const char *reason);
