/*
 * What /proc tells of waits, for captures that cannot see wake-ups: how long each
 * thread has waited for a CPU, whether it is asleep, on which lock, and where.
 * It stops no thread, and takes no more privilege than a debugger would.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "capture/sched/task-stack.h"

struct poller {
	/* The caller sets these, and zeroes the rest. */
	const struct stack_depth *depth; /* NULL for no stacks */
	struct sink out;		 /* gets `schedstat` records and samples */

	struct idmap by_tid;
	VEC(struct polled_thread *) threads;
	size_t next; /* whose turn it is */
	size_t stacks_left;
	struct buf text;
	struct task_stack stack;
};

/* Adds the threads that @pid has now. */
struct error *poller_add_process(struct poller *p, pid_t pid);

/* Follows each record of the capture, to learn of threads and of their switches. */
struct error *poller_follow(struct poller *p, const struct record *rec);

/* Looks at those that are due, as far as a small share of the time allows. */
struct error *poller_turn(struct poller *p);

/* Looks at them all. Unless they have @started, it only notes their totals. */
struct error *poller_look_at_all(struct poller *p, bool started);

void poller_release(struct poller *p);
