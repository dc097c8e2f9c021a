#include "capture/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

struct error *ring_map(struct ring *ring, size_t size)
{
	void *at = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (at == MAP_FAILED)
		return error_os(errno, "cannot map a ring buffer of %zu KiB", size / KIB);
	ring->page = at;
	ring->data = (char *)at + page_size();
	ring->size = size;
	ring->head = ring->tail = ring->last_tail = 0;
	return NULL;
}

void ring_unmap(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, page_size() + ring->size);
	ring->page = NULL;
}

void ring_refresh(struct ring *ring)
{
	size_t largest = MIN(sizeof(struct ring_scratch), ring->size / 2);

	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	ring->was_crowded |= ring->head - ring->last_tail + largest > ring->size;
	ring->last_tail = ring->tail;
}

const struct perf_event_header *ring_front(const struct ring *ring)
{
	if (ring->tail >= ring->head)
		return NULL;
	return (const void *)(ring->data + (ring->tail & (ring->size - 1)));
}

const struct perf_event_header *ring_peek(const struct ring *ring, struct ring_scratch *scratch)
{
	const struct perf_event_header *header = ring_front(ring);
	size_t before_wrap = ring->size - (ring->tail & (ring->size - 1));

	if (!header || header->size <= before_wrap)
		return header;
	memcpy(scratch, header, before_wrap);
	memcpy((char *)scratch + before_wrap, ring->data, header->size - before_wrap);
	return (const void *)scratch;
}

void ring_pop(struct ring *ring)
{
	ring->tail += ring_front(ring)->size;
	__atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE);
}
