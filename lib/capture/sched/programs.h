/*
 * The BPF programs that follow the scheduler. They tell of each wake-up of a
 * profiled thread, and take a stack when a wait ends, since only then is it
 * known whether the wait is worth one (see budget.h).
 */
#pragma once

#include "capture/sched/task-stack.h"
#include "capture/tracer/tracer.h"

enum sched_message_kind {
	MESSAGE_WAKEUP,
	MESSAGE_WAIT,	   /* of the thread that is current, and has just ended it */
	MESSAGE_LOCK,	   /* of a thread that is about to be woken; it ends before `kernel` */
	MESSAGE_ASLEEP,	   /* from the iterator */
	MESSAGE_PREEMPTED, /* likewise */
};

enum waker_kind {
	WAKER_UNTOLD, /* the wait is short, and was not picked */
	WAKER_TASK,   /* the one that is current */
	WAKER_EXIT,   /* likewise, by ending */
	WAKER_TIMER,
	WAKER_IO,
	WAKER_OTHER,
};

enum wait_phase { PHASE_BLOCKED, PHASE_NONE, PHASE_RUNNABLE, PHASE_PREEMPTED, PHASES };

/* A wake-up is no more than this, unless it has its waker's stack. */
struct sched_message {
	uint16_t kind, waker;
	uint32_t tid;
};

/* The iterator's end before `user`. In the others, a copy of the user's stack may follow. */
struct stack_message {
	struct sched_message head;
	uint32_t pid;	  /* from the iterator, and with a lock */
	uint32_t sampled; /* a bit for each phase that a short wait was picked for */
	uint64_t waits;	  /* about how many it stands for; 0 for the first of a new task */
	int32_t kernel_bytes, user_bytes; /* or a negated errno */
	uint64_t regs[PT_REGS_WORDS_MAX];
	uint64_t kernel[KERNEL_FRAMES_MAX];
	uint64_t user[USER_FRAMES_MAX];
};

/* How much of a stack follows at a time. */
enum { STACK_CHUNK = 1024 };

struct sched_programs {
	struct tracer tracer;
	struct stack_depth depth;
	bool stacks_waits; /* if not, it tells of wake-ups, locks and sleepers alone */

	/* Private. */
	int budget, cpus, buffers, sleepers;
};

/*
 * Attaches them, for @pids as tracer_open() takes those. The caller has set `depth`,
 * and `stacks_waits` as a wish. It takes an arch_of_host(). Close `tracer` whatever the outcome.
 */
struct error *sched_programs_open(struct sched_programs *p, const pidvec *pids);

/* Appends a message for each profiled thread that is waiting now. */
struct error *sched_programs_list(struct sched_programs *p, struct buf *out);
