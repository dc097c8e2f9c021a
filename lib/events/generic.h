/* The events that the kernel defines for all CPUs: hardware, software and cache events. */
#pragma once

#include <linux/perf_event.h>

#include "base/buf.h"

struct generic_event {
	uint32_t type;
	uint64_t config;
	char name[32];
	const char *synonym; /* or NULL */
	const char *description;
};

/* By any of its spellings, in any letter case. */
bool generic_find(struct str name, struct generic_event *out);

/* Each in turn, from 0 until the result is false. */
bool generic_at(size_t index, struct generic_event *out);

/*
 * Appends perf's name for @attr, without modifiers: "cycles", "L1-dcache-load-misses", "r1c2",
 * "mem:0x1000/4:rw". False, and appends nothing, for a tracepoint or a PMU's own type.
 */
bool generic_name(const struct perf_event_attr *attr, struct buf *out);

/* "cpu", "software", "tracepoint" or "breakpoint"; NULL for a PMU's own type. */
const char *generic_pmu(uint32_t type);

/* Turns a hardware event on one core type into Arm's own code for it, if there is one. */
bool generic_to_pmuv3(struct perf_event_attr *attr);
