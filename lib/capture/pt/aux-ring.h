/* The reading end of the AUX area of a ring, where hardware writes its trace. */
#pragma once

#include "capture/ring.h"
#include "stream/record.h"

#define AUX_RING_MIN (32 * KIB)

struct aux_ring {
	struct perf_event_mmap_page *page; /* of its ring */
	int cpu;
	char *data;
	size_t size; /* a power of two */
	uint64_t tail;
};

/*
 * Maps @size bytes, a power of two, or less if that much cannot be locked. @fd is an
 * event that has an AUX area and writes to @ring, which must stay mapped for longer.
 */
struct error *aux_ring_map(struct aux_ring *aux, int fd, const struct ring *ring, size_t size);
void aux_ring_unmap(struct aux_ring *aux);

/* Gives @sink what has been written as `aux` records, and gives the kernel its room back. */
struct error *aux_ring_drain(struct aux_ring *aux, struct sink sink);
