/*
 * Waits as samples, one for each state that a wait went through.
 *
 * In a flood of short waits only some have a stack. Those were picked at even
 * steps of a thread's waiting time, so each stands for the time since the last:
 * the shares are unbiased, and the totals exact.
 */
#pragma once

#include "task/sleeps.h"

/* Of one thread and state: the short waits that no sample stands for yet. */
struct unsampled {
	uint64_t time, count;
	uint64_t last_start;
	struct record *stack; /* the last that was picked, or NULL */
};

/* All zeroes is a new one. */
struct unsampled_waits {
	struct unsampled by_state[THREAD_EXITED];
};

struct wait_sampler {
	struct sink out; /* gets samples that lack only their `event` */

	/* Of this run; the caller resets them. */
	bool names_wakers;
	bool sampling; /* short waits are being picked */

	uint64_t total, stackless;
};

struct error *wait_samples_put(struct wait_sampler *s, const struct thread_life *thread,
			       struct unsampled_waits *rest, const struct wait *wait);

/* Writes what is left in @rest. Call it before the thread's code goes away. */
struct error *wait_samples_flush(struct wait_sampler *s, const struct thread_life *thread,
				 struct unsampled_waits *rest);

void unsampled_waits_release(struct unsampled_waits *rest);
