/*
 * The events of one run, as they are put to the kernel: the user's, and those
 * that report on processes and context switches. attach.h opens them.
 */
#pragma once

#include "capture/addon.h"
#include "capture/choice.h"
#include "capture/rings.h"

enum probe_role {
	PROBE_EVENT,	/* one of the choice */
	PROBE_SWITCHES, /* reports context switches */
	PROBE_ADDON,
	PROBE_RESIDENCY, /* see residency.h */
	PROBE_TRACKER,	 /* reports maps, names, forks and exits, even while the rest is disabled */
};

struct probe {
	enum probe_role role;
	struct event event;
	union {
		struct perf_event_attr attr;
		uint64_t attr_words[PERF_ATTR_SIZE_VER7 / sizeof(uint64_t) + 1];
	};
	cpuvec cpus; /* empty if any will do */
	struct addon *addon;
	bool optional; /* the run goes on without it */
	bool standby;  /* wanted only if the first probe is refused */

	bool kernel_denied;	   /* it had to leave the kernel out */
	struct error *refusal;	   /* why the run goes on without it */
	struct abi_event *decoded; /* NULL until it has been opened */

	/* From attach_read(). */
	uint64_t value, enabled, running, lost;
	uint64_t wall_time; /* for which the run's events were enabled */
	bool on_core_type;  /* `enabled` is only the time on its own type of core */
	bool evicted;	    /* it is pinned, and lost its counter */
};

typedef VEC(struct probe) probevec;

/* Appends all but the add-ons' probes to @out: first those of @choice, in its order. */
struct error *probes_plan(probevec *out, const struct choice *choice,
			  const struct capture_options *opts, const struct diag *diag);
struct error *probes_add_addon(probevec *out, struct addon *addon);

/* NULL when memory runs out. */
struct probe *probes_add_software(probevec *probes, enum probe_role role, const char *name,
				  uint64_t config);

/* How large a ring they want for each CPU. */
size_t probes_ring_size(const probevec *probes);

/* How long they take to fill a ring of @size bytes; 0 if their records may come in floods. */
uint64_t probes_time_to_fill(const probevec *probes, size_t size);

/* Makes them fit @rings, which are open. */
void probes_fit(probevec *probes, const struct rings *rings, const struct diag *diag);

void probes_release(probevec *probes);

static inline bool probe_is_sampled(const struct probe *p)
{
	return p->attr.sample_period;
}

static inline bool probe_writes_to_ring(const struct probe *p)
{
	return (p->role != PROBE_EVENT && p->role != PROBE_RESIDENCY) || probe_is_sampled(p);
}

static inline bool probe_is_software(const struct probe *p, uint64_t config)
{
	return p->attr.type == PERF_TYPE_SOFTWARE && p->attr.config == config;
}

/* Does it count nanoseconds? */
static inline bool probe_is_clock(const struct probe *p)
{
	return probe_is_software(p, PERF_COUNT_SW_CPU_CLOCK) ||
	       probe_is_software(p, PERF_COUNT_SW_TASK_CLOCK);
}
