/* Samples, summed by stack. Memory follows the number of distinct stacks. */
#pragma once

#include "model/runs.h"
#include "model/unsampled.h"
#include "stream/frame-name.h"
#include "stream/stack-cut.h"

enum { STACK_DEPTH_MAX = 65536 };

struct tally {
	uint64_t samples, period;
};

static inline void tally_add(struct tally *to, struct tally more)
{
	to->samples += more.samples;
	to->period += more.period;
}

/* In a profile, both strings end in NUL. */
struct function {
	struct str name, dso;
};

static inline bool dso_is_kernel(struct str dso)
{
	return str_starts(dso, "[kernel");
}

/* By name, then by library. */
int function_compare(const struct function *a, const struct function *b);

struct sampled_event {
	struct str name;
	size_t declared;      /* how many were declared before it; SIZE_MAX if it never was */
	uint64_t first;	      /* the time of its earliest sample */
	struct tally total;   /* selected or not */
	struct tally inexact; /* the part whose stacks are approximate */
	bool timed;	      /* periods are nanoseconds */
	bool waits;	      /* a sample stands for a whole wait, however long */
	bool exact;	      /* nothing was left to the luck of sampling */
	bool user_only;
	bool has_unsampled; /* its total includes samples that were never taken */
	uint64_t stride; /* of samples that were cut from a trace, and so are no matter of luck */
	double cpu_time, system_time, covered_time; /* of the runs where all three are known */
	double unsampled[UNSAMPLED_CAUSES];	    /* nanoseconds, by the capture's own account */

	struct tally in_run; /* in the current one */

	/* Private, for the current run. */
	uint64_t frequency;
	double unsampled_in_run;
	bool active;
	bool summed; /* by another profiler, whose stacks may have no command at their root */
};

enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_BLOCKED,
	ACTIVITY_RUNNABLE,
	ACTIVITY_PREEMPTED,
	ACTIVITY_WAITING, /* blocked or runnable */
	ACTIVITIES
};

extern const char *const activity_names[ACTIVITIES];

struct stack {
	const uint32_t *frames; /* functions, root first */
	uint32_t depth;		/* at least 1 */
	uint32_t self;		/* the level that it is charged to: the leaf, unless it is a wait */
	struct str comm, group;
	const struct sampled_event *event;
	struct tally tally;
	enum activity activity;
	enum stack_cut cut;
	bool raw; /* it has not been through pbuildid */

	uint32_t index;

	/* Private. */
	const struct run *last_run;
	size_t last_tally;
};

/* All zeroes is empty. */
struct profile {
	bool by_run; /* the caller's: fill in each run's tallies */
	VEC(struct function) functions;
	struct strmap stacks, events;

	/* Private. */
	struct strmap function_ids, strings;
	struct sampled_event *recent_event;
	struct strmap spellings; /* from the fields of recent samples to their stacks */
	size_t spelling_bytes;
	struct strmap_entry **lent; /* spellings, by where their frames last came from */
	const struct strmap_entry *recent_comm, *recent_group; /* among the strings */
	struct buf key, spelling;
	VEC(uint32_t) frames;
};

/* Takes an `event` record, if it is one that is sampled. */
struct error *profile_declare(struct profile *p, const struct record *event);

/* Counts a sample towards its event, whether it is selected or not. */
struct error *profile_notice(struct profile *p, const struct record *sample,
			     struct sampled_event **event);

/* The same for an `unsampled` record. *@worth is the samples that it would have had. */
struct error *profile_notice_unsampled(struct profile *p, const struct record *rec,
				       struct sampled_event **event, struct tally *worth);

/* The stack of @sample, which is new if none in @group was like it. */
struct error *profile_intern(struct profile *p, const struct record *sample,
			     const struct sampled_event *event, struct str group,
			     struct stack **out);

/* Gives @stack @more samples. */
struct error *profile_charge(struct profile *p, struct run *run, struct stack *stack,
			     struct tally more);

/* Call it when a run is over, with the nanoseconds that it had on a CPU, or zeroes. */
void profile_finish_run(struct profile *p, double cpu_time, double system_time);

/*
 * The event called @name, modifiers aside, or for NULL the first that was
 * sampled. NULL if there is none.
 */
const struct sampled_event *profile_event(const struct profile *p, const char *name);

/* The same, but a @name that is not there is an ERROR_NEGATIVE that lists those that are. */
struct error *profile_choose_event(const struct profile *p, const char *name,
				   const struct sampled_event **event);

static inline enum activity sample_activity(const struct record *sample)
{
	struct str state = record_str(sample, F_STATE);

	for (enum activity a = ACTIVITY_BLOCKED; state.len && a < ACTIVITIES; a++)
		if (str_is(state, activity_names[a]))
			return a;
	return ACTIVITY_RUNNING;
}

/* Is it one wait, from its `time` for its `period`? Other samples are of a moment. */
static inline bool sample_is_span(const struct record *sample)
{
	return sample_activity(sample) != ACTIVITY_RUNNING && !record_has(sample, F_COUNT);
}

static inline uint64_t sample_period(const struct record *sample)
{
	return record_has(sample, F_PERIOD) ? record_u64(sample, F_PERIOD) : 1;
}

static inline struct sampled_event *profile_event_at(const struct profile *p, size_t index)
{
	return strmap_at(&p->events, index)->ptr;
}

static inline const struct stack *profile_stack(const struct profile *p, size_t index)
{
	return strmap_at(&p->stacks, index)->ptr;
}

static inline const struct function *profile_frame(const struct profile *p, const struct stack *s,
						   size_t level)
{
	return &p->functions.items[s->frames[level]];
}

void profile_release(struct profile *p);
