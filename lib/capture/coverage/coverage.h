/*
 * Follows the tasks of one run, to say what its samples leave out: processes too short
 * to be sampled, the kernel, setuid programs, and children that outlive the command.
 */
#pragma once

#include "capture/coverage/census.h"
#include "capture/coverage/task-times.h"
#include "capture/probe.h"

/* Is it worth opening task times for such a capture? */
bool coverage_wants_task_times(const struct capture_options *opts);

struct coverage {
	const struct capture_options *opts;
	const probevec *probes;
	struct task_times *times;
	struct sink next;
	struct census census;
	struct buf cmd;
};

/* All must outlive @c. */
void coverage_init(struct coverage *c, const struct capture_options *opts, const probevec *probes,
		   struct task_times *times, struct sink next);
void coverage_release(struct coverage *c);

/* For the run's records, which go on to @next. It gives processes their command lines. */
struct sink coverage_sink(struct coverage *c);

/* After each batch of records. */
void coverage_turn(struct coverage *c);

/*
 * Writes the `unsampled` records, once the probes have their totals. @cpu_time is that of
 * the command by its own end, or 0.
 */
struct error *coverage_write(struct coverage *c, uint64_t cpu_time, bool lost_samples,
			     struct sink out);
