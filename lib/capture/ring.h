/* The reading end of one of the kernel's ring buffers. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"

struct ring {
	int fd; /* of the event that owns it; the caller closes this */
	int cpu;
	struct perf_event_mmap_page *page; /* NULL until it is mapped */
	char *data;
	size_t size;	     /* of the data: a power of two */
	uint64_t head, tail; /* the bytes between them may be read */
	uint64_t last_tail;  /* as it was at the last refresh */
	bool was_crowded;    /* at some time a record may not have fitted */
	bool has_addon;
};

/* Room for the largest record, where one that wraps is put together. */
struct ring_scratch {
	uint64_t words[64 * KIB / sizeof(uint64_t)];
};

/* Maps @size bytes of data on @ring->fd. EPERM means that too much memory is locked. */
struct error *ring_map(struct ring *ring, size_t size);

/* Harmless if it is not mapped. */
void ring_unmap(struct ring *ring);

/* Takes note of what the kernel has written so far. */
void ring_refresh(struct ring *ring);

/* The header of the oldest record, or NULL. The rest of it may wrap. */
const struct perf_event_header *ring_front(const struct ring *ring);

/* The word at @offset, a multiple of 8, in the oldest record. */
static inline uint64_t ring_word(const struct ring *ring, size_t offset)
{
	return *(const uint64_t *)(ring->data + ((ring->tail + offset) & (ring->size - 1)));
}

/* Lends the oldest record in one piece until ring_pop(), or gives NULL. */
const struct perf_event_header *ring_peek(const struct ring *ring, struct ring_scratch *scratch);

/* Gives the oldest record, which must exist, back to the kernel. */
void ring_pop(struct ring *ring);
