/*
 * Between going to sleep and having a CPU again, a thread is first blocked and
 * then runnable. Switches do not say when it woke; this works that out for the
 * waits of one thread, from `wakeup` records or else from `schedstat` records.
 */
#pragma once

#include "base/vec.h"
#include "task/schedule.h"

/* A wait of this length always has its own stack, where there are stacks at all. */
#define LONG_WAIT (10 * NSEC_PER_MSEC)

struct wait {
	enum thread_state state; /* THREAD_BLOCKED or THREAD_PREEMPTED */
	uint64_t start, end;

	/* It woke between these two. Until it has ended, 0 is no bound. */
	uint64_t asleep_until, awake_by;

	char *lock;	       /* as a `schedstat` told it, or NULL */
	bool first;	       /* of a thread that has not run yet, and so has no stack */
	struct record *stack;  /* a sample, or NULL */
	struct record *wakeup; /* without its stack, or NULL */
};

/* All zeroes is a thread that has not waited yet. */
struct sleeps {
	struct wait open;	/* the one in progress, or else the next */
	VEC(struct wait) ended; /* and not yet taken */
	bool woken_early;	/* on its way to sleep, so that it will not be woken again */
	bool has_delay;
	uint64_t delay; /* as much of the kernel's total as the waits so far explain */
};

/* These take a record about @thread. After the second, `ended` is as well known as it will be. */
struct error *sleeps_note_wakeup(struct sleeps *s, const struct thread_life *thread,
				 const struct record *wakeup);
struct error *sleeps_note_schedstat(struct sleeps *s, const struct thread_life *thread,
				    const struct record *schedstat);

/* Moves `open` to `ended`. It is @cut if the thread goes on waiting, and only we stop. */
struct error *sleeps_end(struct sleeps *s, const struct thread_life *thread, uint64_t end,
			 bool cut);

void sleeps_clear_open(struct sleeps *s);
void sleeps_clear_ended(struct sleeps *s);
void sleeps_release(struct sleeps *s);
