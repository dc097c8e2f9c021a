#include "compare/noise.h"

#include <math.h>

#include "stream/event-name.h"

/* Ratios. What is steady depends on the program alone, or nearly. */
#define LONG_RUN 1.45
#define STEADY_RUN 1.5
#define STEADY_AVERAGE 1.1 /* over the iterations of a harness */
#define STEADY_BATCH 1.02

/* Deviations. */
#define LEAST_BATCH 0.007
#define LEAST_STEADY_BATCH 0.002

/* Nanoseconds. */
#define HICCUP 1e6 /* what starting a process may take, or not */
#define STALL 10e9 /* the most that noise adds to a run, unless that is little beside it */
#define TICK 4e6   /* by which the kernel splits CPU time into user and system */

#define RSS_GRAIN (256.0 * 1024) /* the kernel counts it in batches for each CPU */
#define FAULT_GRAIN 8.0		 /* these follow the layout of the address space */

static bool is_fault_count(struct str name)
{
	return event_name_is(name, "page-faults") || event_name_is(name, "minor-faults") ||
	       event_name_is(name, "faults");
}

static bool is_steady(const struct series *s)
{
	if (s->unit.timed)
		return false;
	return s->unit.dimension == DIMENSION_SIZE || str_starts(s->name, "alloc") ||
	       is_fault_count(s->name) || event_kind(s->name) == EVENT_INSTRUCTIONS ||
	       event_name_is(s->name, SIMULATED_EVENT) || event_name_is(s->name, "branches");
}

static struct noise steady_noise(const struct series *s, double level, double between_batches)
{
	double grain = str_is(s->name, "max-rss") ? RSS_GRAIN :
		       is_fault_count(s->name)	  ? FAULT_GRAIN :
						    0;
	double coarseness = level > 2 * grain ? grain / level : 0;

	/* A whole batch may be off by the grain, and each side in another way. */
	return (struct noise){
		.run = log(strchr(s->unit.name, '/') ? STEADY_AVERAGE : STEADY_RUN),
		.batch = fmin(log(STEADY_BATCH), between_batches) + log1p(2 * coarseness),
		.least_batch = fmax(LEAST_STEADY_BATCH, coarseness / 2),
		.grain = coarseness * level,
	};
}

struct noise noise_of(const struct series *s, double level, double between_batches)
{
	enum event_kind kind = event_kind(s->name);
	struct noise n = { log(NOISE_MOST), log1p(between_batches / 100), .follows_cpu = true };

	if (is_steady(s))
		return steady_noise(s, level, n.batch);
	n.least_batch = fmin(LEAST_BATCH, n.batch / 4);
	if (strcmp(s->unit.name, "ns") != 0 || !(level > 0))
		return n;
	n.run = fmin(n.run, log(fmax(LONG_RUN, 1 + STALL / level)));
	if (kind == EVENT_USER_TIME || kind == EVENT_SYSTEM_TIME)
		n.grain = TICK;
	if (event_kind_is_time(kind)) {
		n.run += log1p(HICCUP / level);
		n.batch = log1p(between_batches / 100 * (1 + HICCUP / level));
	}
	return n;
}

bool metric_is_about_machine(const struct series *s)
{
	return event_kind(s->name) == EVENT_SWITCH || event_name_is(s->name, "cpu-migrations") ||
	       event_name_is(s->name, "migrations") || event_name_is(s->name, "major-faults");
}

/* Unlike the memory of a process, the size of what was built is a fact. */
static bool is_size_of_a_file(const struct series *s)
{
	static const char *const memory[] = { "rss", "mem", "heap", "alloc", "peak", "used" };

	for (size_t i = 0; i < ARRAY_SIZE(memory); i++)
		if (strcasestr(s->name.ptr, memory[i]))
			return false;
	return !strcmp(s->unit.name, "B");
}

/* A harness that times a benchmark has also measured whatever else it says of it. */
bool metric_was_measured(const struct series *s)
{
	if (s->noisy)
		return true;
	if (!s->config->runs.items[0]->source.len || event_name_is(s->name, SIMULATED_EVENT) ||
	    is_size_of_a_file(s))
		return false;
	vec_for_each(other, &s->config->series)
		if ((*other)->unit.timed)
			return true;
	return false;
}
