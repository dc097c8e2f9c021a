#include "capture/coverage/task-times.h"

#include <unistd.h>

#include "capture/rings.h"

/* Holds the ends of 680 threads. */
#define RING_SIZE (16 * KIB)

/* Each counter is copied at every fork. With more, that is too high a price for some names. */
enum { CPUS_MAX = 64 };

enum { READ_TID = 8, READ_VALUE = 16 };

/*
 * A report is written from whichever CPU the thread ends on, so it cannot share a ring
 * with the samples, which count on being alone.
 *
 * When it switches between a task and its child, the kernel swaps their counts by their
 * places in two lists. Being pinned, and inherited by the workload itself, puts these
 * counters in the same places for all.
 */
static bool add_ring(struct task_times *t, pid_t launcher, int cpu)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.exclude_kernel = 1, /* which a clock that only counts ignores */
		.inherit = 1,
		.inherit_stat = 1,
		.pinned = 1,
	};
	struct ring *ring = vec_add(&t->rings);

	if (!ring)
		return false;
	ring->fd = perf_open(&attr, launcher, cpu, -1, 0);
	if (ring->fd < 0) {
		t->rings.len--;
		return false;
	}
	error_free(ring_map(ring, MAX(RING_SIZE, (size_t)sysconf(_SC_PAGESIZE))));
	return ring->page;
}

/*
 * A child that has inherited all events may come to hold the originals, which report
 * nothing. One event that is not inherited keeps them with the launcher.
 */
static bool anchor(struct task_times *t, pid_t launcher)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.disabled = 1,
	};

	t->anchor = perf_open(&attr, launcher, -1, -1, 0);
	return t->anchor > 0;
}

void task_times_open(struct task_times *t, pid_t launcher, const cpuvec *cpus)
{
	bool ok = cpus->len <= CPUS_MAX && anchor(t, launcher);

	vec_for_each(cpu, cpus)
		ok = ok && add_ring(t, launcher, *cpu);
	if (!ok)
		task_times_close(t);
}

void task_times_close(struct task_times *t)
{
	vec_for_each(ring, &t->rings) {
		ring_unmap(ring);
		close(ring->fd);
	}
	vec_release(&t->rings);
	if (t->anchor > 0)
		close(t->anchor);
	t->anchor = 0;
}

void task_times_drain(struct task_times *t, void (*note)(void *ctx, pid_t tid, uint64_t time),
		      void *ctx)
{
	vec_for_each(ring, &t->rings) {
		for (; ring_front(ring); ring_pop(ring))
			if (ring_front(ring)->type == PERF_RECORD_READ)
				note(ctx, (pid_t)(ring_word(ring, READ_TID) >> 32),
				     ring_word(ring, READ_VALUE));
		ring_refresh(ring);
	}
}
