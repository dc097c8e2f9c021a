/* A ring for each CPU, read as one sequence in time order. */
#pragma once

#include "base/str.h"
#include "capture/ring.h"
#include "capture/scope.h"

/* What every record in these rings carries, so that its time and origin have a fixed place. */
#define RINGS_SAMPLE_TYPE                                                               \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU)

/* Those places, from the start of a sample. */
enum { RINGS_SAMPLE_ID = 8, RINGS_SAMPLE_TID = 24, RINGS_SAMPLE_TIME = 32 };

/* All zeroes is an empty set. */
struct rings {
	VEC(struct ring) all;
	size_t size; /* of each */
	bool perf_clock;
	VEC(struct ring_entry) heap;
	struct ring_scratch *scratch;
};

/* A record as the kernel wrote it. */
struct ring_record {
	const struct perf_event_header *header;
	struct ring *ring;
	uint64_t time, id;
	uint32_t tid;
};

/* Returns a descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
	      unsigned long flags);

/* Gives @attr what all who write to these rings must share. */
void rings_shape_attr(const struct rings *r, struct perf_event_attr *attr);

/*
 * What may be locked for each of @cpus. All of a user's captures share an allowance,
 * on top of each one's ulimit -l; taking half of that leaves room for the next.
 */
size_t rings_fair_share(size_t cpus);

/*
 * Maps @size bytes for each of @cpus, or less if that much cannot be locked.
 * Set `perf_clock` before, and call rings_release() whatever the outcome.
 */
struct error *rings_open(struct rings *r, const cpuvec *cpus, size_t size);
void rings_release(struct rings *r);

/* The first step of rings_open(): room for @count rings. */
struct error *rings_reserve(struct rings *r, size_t count);

/* NULL if @cpu has none. */
struct ring *rings_find(const struct rings *r, int cpu);

/* Lends @take each record up to the time @until, and leaves the later ones. */
struct error *rings_drain(struct rings *r, uint64_t until,
			  struct error *(*take)(void *ctx, const struct ring_record *raw),
			  void *ctx);
