/*
 * Who ran where, rebuilt from `switch` records, per task or CPU-wide. Give it
 * every record in order; it calls back as each slice and each wait ends.
 *
 * Switches may be missing: at the start, at the end, and around a `lost` record.
 * Time that they leave in doubt is called unknown, and is never guessed at.
 */
#pragma once

#include "stream/record.h"

enum { NO_CPU = -1 };

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_BLOCKED,	  /* from going to sleep until it has a CPU again */
	THREAD_PREEMPTED, /* ready to run, as a new thread is too */

	/* Switches cannot tell these from THREAD_BLOCKED; task/sleeps.h does. */
	THREAD_RUNNABLE, /* woken, and without a CPU */
	THREAD_WAITING,	 /* blocked or runnable */

	THREAD_EXITED,
};

/* NULL for THREAD_UNKNOWN. */
const char *thread_state_name(enum thread_state state);

/* One life of a thread. If it calls exec, it takes the id of its process. */
struct thread_life {
	int64_t pid, tid;
	uint64_t serial; /* in order of appearance */
	bool listed;	 /* by a `thread`, `comm` or `fork` record, not only by switches */
	char comm[64];

	uint64_t spent[THREAD_EXITED]; /* nanoseconds in each state so far */
	uint64_t switches, migrations;
	uint64_t longest_delay; /* for a CPU; like THREAD_RUNNABLE, left to the hooks */
	enum thread_state state;
	uint64_t since; /* when it entered that state; 0 if that is unknown */

	void *priv; /* for the hooks; NULL at first */
};

/* A bound that is not known holds the widest that is possible, at most 0 or UINT64_MAX. */
struct slice {
	const struct thread_life *thread;
	int64_t cpu;
	uint64_t start, end;
	bool has_start, has_end;
	enum thread_state after;
};

/* Any may be NULL. A thread lasts from its `born` to its `done`. */
struct schedule_hooks {
	struct error *(*born)(void *ctx, struct thread_life *thread, const struct record *by);

	/* The slices of one CPU come in order, and do not overlap. The idle task has none. */
	struct error *(*slice)(void *ctx, const struct slice *slice);

	/* The thread has been in its `state` from `since` until @end. */
	struct error *(*wait)(void *ctx, struct thread_life *thread, uint64_t end);

	/* Called for each thread in the end, even after an error. */
	struct error *(*done)(void *ctx, struct thread_life *thread);
	void *ctx;
};

struct schedule;

/* NULL when memory runs out. */
struct schedule *schedule_new(const struct schedule_hooks *hooks);

/* Calls no hook but `done`. Accepts NULL. */
void schedule_free(struct schedule *s);

/*
 * `run` and `end` finish first. After `auxinfo threads=given`, only listed threads
 * count. No time counts from `sched op=stop` to the next `sched op=start`.
 */
struct error *schedule_apply(struct schedule *s, const struct record *rec);

/* Ends all open slices and waits, and forgets the threads. */
struct error *schedule_finish(struct schedule *s);

/* NULL if there is none. */
struct thread_life *schedule_thread(const struct schedule *s, int64_t tid);

/* Is this run known to record switches? Until it is, nothing is taken to be running. */
bool schedule_has_switches(const struct schedule *s);
