#include "capture/pt/aux-ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/decoder.h"

/* Mapped writable, the area is never overwritten: the hardware stops when it is full. */
static void *map_area(int fd, const struct ring *ring, size_t size)
{
	size_t offset = (size_t)sysconf(_SC_PAGESIZE) + ring->size;

	ring->page->aux_offset = offset;
	ring->page->aux_size = size;
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
}

struct error *aux_ring_map(struct aux_ring *aux, int fd, const struct ring *ring, size_t size)
{
	void *data;

	while ((data = map_area(fd, ring, size)) == MAP_FAILED) {
		bool no_room = errno == EPERM || errno == ENOMEM;

		if (!no_room)
			return error_os(errno, "cannot map a trace buffer");
		if (size <= AUX_RING_MIN)
			return error_remedy(
				error_os(errno, "cannot map a trace buffer of %zu KiB", size / KIB),
				"raise ulimit -l or kernel.perf_event_mlock_kb");
		size /= 2;
	}
	*aux = (struct aux_ring){
		.page = ring->page, .cpu = ring->cpu, .data = data, .size = size
	};
	return NULL;
}

void aux_ring_unmap(struct aux_ring *aux)
{
	munmap(aux->data, aux->size);
}

struct error *aux_ring_drain(struct aux_ring *aux, struct sink sink)
{
	uint64_t head = __atomic_load_n(&aux->page->aux_head, __ATOMIC_ACQUIRE);

	/* Should the kernel lap us after all, the hole in the offsets tells of the loss. */
	if (head - aux->tail > aux->size)
		aux->tail = head - aux->size;
	while (aux->tail != head) {
		size_t at = aux->tail & (aux->size - 1);
		size_t len = MIN(MIN(head - aux->tail, aux->size - at), AUX_CHUNK);
		struct record rec;

		record_init(&rec, REC_AUX);
		record_set_i64(&rec, F_CPU, aux->cpu);
		record_set_u64(&rec, F_OFFSET, aux->tail);
		record_set_str(&rec, F_DATA, (struct str){ aux->data + at, len });
		TRY(sink_put(sink, &rec));
		aux->tail += len;
		__atomic_store_n(&aux->page->aux_tail, aux->tail, __ATOMIC_RELEASE);
	}
	return NULL;
}
