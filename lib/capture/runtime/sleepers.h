/*
 * A runtime's frames for the waits of one process. The stack of a wait is taken as it ends,
 * too late for a watcher. But frames hold still while their thread sleeps, so each turn we read
 * those of threads that have fallen asleep. A wait that was over too soon for that gets the
 * frames of another one that had the same registers, and a preemption those of the last sample.
 */
#pragma once

#include "base/idmap.h"
#include "capture/proc.h"
#include "capture/runtime/found-stacks.h"

/* Set the first three, and zero the rest. */
struct sleepers {
	pid_t pid;
	/* Gives the frames that @tid has now, to free(); or NULL. */
	struct error *(*read)(void *ctx, pid_t tid, struct found_stack **out);
	void *ctx;

	struct idmap threads;
	pidvec due; /* in this round */
	uint64_t round;
	struct buf text;
};

/* Looks at as many threads as a small share of the time allows. */
struct error *sleepers_turn(struct sleepers *s);

/* Remembers where a thread that was running was @found. */
struct error *sleepers_note_running(struct sleepers *s, const struct found_stack *found);

/* Lends the frames for the @sample of a wait until the next call, or gives NULL. */
struct error *sleepers_find(struct sleepers *s, const struct record *sample,
			    const struct found_stack **out);

void sleepers_release(struct sleepers *s);
