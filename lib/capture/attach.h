/* Opens a run's probes on its command, threads or CPUs, and works them. */
#pragma once

#include "abi/decoder.h"
#include "base/idmap.h"
#include "capture/event-fds.h"
#include "capture/probe.h"

struct attachment {
	/* The caller sets these, and zeroes the rest. */
	const struct capture_options *opts;
	const struct scope *scope;
	probevec *probes;
	struct rings *rings;
	struct abi_decoder *decoder;
	const struct diag *diag;

	struct event_fds fds;
	size_t descriptors; /* how many `fds` may keep in our own table */
	struct idmap ids;   /* the kernel's IDs to probes */

	uint64_t enabled_since, wall_time; /* the first is 0 while they are not */

	/* Threads that were born while attaching may have each event twice: see duplicates.h. */
	bool has_duplicates;
};

/* All are disabled at first. On @command, those that start enabled do so when it calls exec. */
struct error *attach_open(struct attachment *a, pid_t command);
void attach_release(struct attachment *a);

/* Starts the trackers. */
void attach_track(struct attachment *a);

/* Starts or stops the rest. */
void attach_enable(struct attachment *a, bool on);

/* The same as attach_enable(true) for all that exec will not start. */
void attach_enable_early(struct attachment *a);

/* Starts @probe again, after the kernel has stopped it. */
void attach_revive(struct attachment *a, struct probe *probe);

/* Stops all, and gives each probe its totals. */
void attach_read(struct attachment *a);
