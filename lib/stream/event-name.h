/*
 * What an event's name says. perf, pcapture and users spell one event in many ways, such as
 * "cycles:u", "cpu-cycles/period=9/u" and "cpu_atom/cycles/u"; this alone takes them apart.
 */
#pragma once

#include "stream/record.h"

/* Instructions as a simulator counts them: exactly, and on any CPU. */
#define SIMULATED_EVENT "sim-instructions"

/* Its `event` record says that the run has timed calls. */
#define LATENCY_EVENT "latency"

enum event_kind {
	EVENT_OTHER,
	EVENT_CYCLES,
	EVENT_INSTRUCTIONS,
	EVENT_SWITCH, /* one for each context switch */

	/* These count nanoseconds. */
	EVENT_CLOCK, /* cpu-clock, task-clock */
	EVENT_WAIT,  /* off-cpu, wall: a sample stands for a whole wait */
	EVENT_WALL_TIME,
	EVENT_USER_TIME,
	EVENT_SYSTEM_TIME,
};

enum event_kind event_kind(struct str name);

/* The same for an `event` record, whose code also tells what the user has renamed. */
enum event_kind event_record_kind(const struct record *event);

static inline bool event_kind_is_time(enum event_kind kind)
{
	return kind >= EVENT_CLOCK;
}

/* Is @name the event @plain, perhaps with modifiers or terms, or on one core type? */
bool event_name_is(struct str name, const char *plain);

/* Can a CPU with several kinds of core have a PMU of this name for one of them? */
bool pmu_is_core_type(struct str pmu);

/* "cpu_atom" for "cpu_atom/cycles/u". Empty if @name starts with no such PMU. */
struct str event_core_type(struct str name);

/* Appends what @name is called on all core types together: "cycles:u". */
void event_put_common_name(struct buf *out, struct str name);
