/*
 * An add-on takes part in one run of a capture: the BPF side band, a hardware
 * trace, or the like. It embeds this structure, and leaves NULL what it does not
 * need. All calls come from the capture's thread, in the order of the members.
 */
#pragma once

#include "capture/ring.h"
#include "stream/record.h"

struct addon {
	/*
	 * An event to open, enable and disable with the others, on every
	 * target. Give what is particular to it (type, config, exclude_*,
	 * aux_watermark); its records go to the capture's rings.
	 */
	const struct perf_event_attr *attr;
	const char *name;
	bool whole_cpus;	   /* it is opened once on each CPU instead */
	uint64_t bytes_per_second; /* that a ring should be ready for, on its account */

	/*
	 * Returns a stage for all of the run's records to pass through, in time order,
	 * on their way to @next. @side is the sink that start() will get.
	 */
	struct sink (*filter)(struct addon *a, struct sink next, struct sink side);

	/* Once for each ring, with a descriptor of that event which writes to it. */
	struct error *(*attach)(struct addon *a, int fd, struct ring *ring);

	/*
	 * If set, the run is timed by the kernel's perf clock, which this reads,
	 * and not by CLOCK_MONOTONIC. It is first called after attach().
	 */
	uint64_t (*now)(struct addon *a);

	/*
	 * The run has been described, and no sample written. @out lasts until
	 * free(). It copies each record, and writes it when the stream reaches
	 * its time: at once if it has none, or one that is past.
	 */
	struct error *(*start)(struct addon *a, struct sink out);

	/*
	 * The events have just been enabled, or are about to be disabled. For a
	 * command, this comes before start(), and the exec is yet to enable them.
	 */
	void (*enable)(struct addon *a, bool on);

	/* If above 0, poll() is called as soon as this can be read. It may be an epoll. */
	int fd;

	/* Each turn of the loop, every few milliseconds, before the rings are read. */
	struct error *(*poll)(struct addon *a);

	/* Each record in @ring but samples, in time order, before it is decoded. */
	struct error *(*raw)(struct addon *a, struct ring *ring,
			     const struct perf_event_header *record);

	/* It sets this when the kernel has disabled its event, to have it enabled again. */
	bool stalled;

	/* The events are disabled and the rings read: write what is left. */
	struct error *(*finish)(struct addon *a);

	/* Whatever happened, and before the rings are unmapped. */
	void (*free)(struct addon *a);
};
