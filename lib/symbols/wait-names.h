/* The names that only waits have: their lock, their waker, and the line that waits. */
#pragma once

#include "symbols/stacks.h"

/* All zeroes is a new one. */
struct wait_namer {
	struct idmap wakers; /* by the thread woken, the function that last did so */
	struct strmap locks; /* by address space and address */
	struct buf name;
};

/* Replaces the `stack` of @wakeup, which is unwound, with its `waker`. */
struct error *name_waker(struct wait_namer *n, struct process_view *v, bool inlined,
			 struct record *wakeup);

/* Names the `lock` of @rec if that is a variable, and gives a wait the `waker` that it awaits. */
struct error *name_wait(struct wait_namer *n, struct process_view *v, struct record *rec);

/* Is @sample a wait, or the stack of one? */
bool is_wait(const struct record *sample);

/* Every wait ends in the scheduler, so its `src` is the program's innermost line instead. */
struct error *name_waiting_line(struct process_view *v, struct callchain stack,
				struct record *sample);

void wait_namer_release(struct wait_namer *n);
