#include "capture/rings.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/heap.h"
#include "capture/refusal.h"

#define RING_MIN (16 * KIB)

enum { DEFAULT_MLOCK_KB = 516, WAKEUPS_PER_RING = 4 };

/* Where RINGS_SAMPLE_TYPE puts things in other records than samples, from the end. */
enum { TRAILER_TID = 32, TRAILER_TIME = 24, TRAILER_ID = 8 };

struct ring_entry {
	uint64_t time; /* of the ring's oldest record */
	struct ring *ring;
};

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
	      unsigned long flags)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

void rings_shape_attr(const struct rings *r, struct perf_event_attr *attr)
{
	attr->sample_type |= RINGS_SAMPLE_TYPE;
	attr->sample_id_all = 1;
	attr->use_clockid = !r->perf_clock;
	attr->clockid = r->perf_clock ? 0 : CLOCK_MONOTONIC;
}

size_t rings_fair_share(size_t cpus)
{
	size_t allowance = (size_t)kernel_setting("perf_event_mlock_kb", DEFAULT_MLOCK_KB) * KIB;
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_max == RLIM_INFINITY || have_capability(CAP_IPC_LOCK))
		return SIZE_MAX;
	return allowance / 2 + limit.rlim_max / cpus;
}

static void close_rings(struct rings *r)
{
	vec_for_each(ring, &r->all) {
		ring_unmap(ring);
		close(ring->fd);
	}
	r->all.len = 0;
}

/* The owner is an idle event on this process, so that it outlasts every target. */
static struct error *add_ring(struct rings *r, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)(r->size / WAKEUPS_PER_RING),
	};
	struct ring *ring = &r->all.items[r->all.len];

	rings_shape_attr(r, &attr);
	*ring = (struct ring){ .fd = perf_open(&attr, 0, cpu, -1, 0), .cpu = cpu };
	if (ring->fd < 0) {
		struct refusal refusal = { .errnum = errno };

		refusal_survey(&refusal);
		return refusal_explain(&refusal);
	}
	r->all.len++;
	return ring_map(ring, r->size);
}

static struct error *add_rings(struct rings *r, const cpuvec *cpus)
{
	vec_for_each(cpu, cpus)
		TRY(add_ring(r, *cpu));
	return NULL;
}

struct error *rings_reserve(struct rings *r, size_t count)
{
	r->scratch = malloc(sizeof(*r->scratch));
	if (!r->scratch || !vec_reserve(&r->heap, count) || !vec_reserve(&r->all, count))
		return error_nomem();
	return NULL;
}

struct error *rings_open(struct rings *r, const cpuvec *cpus, size_t size)
{
	size_t least = MAX(RING_MIN, (size_t)sysconf(_SC_PAGESIZE)),
	       most = rings_fair_share(cpus->len);

	TRY(rings_reserve(r, cpus->len));
	for (r->size = least; r->size < size && 2 * r->size <= most;)
		r->size *= 2;
	for (;; r->size /= 2) {
		struct error *err = add_rings(r, cpus);

		if (!err || !r->all.len || vec_last(&r->all).page)
			return err;
		if (r->size == least)
			return error_remedy(err, "raise ulimit -l or kernel.perf_event_mlock_kb");
		error_free(err);
		close_rings(r);
	}
}

void rings_release(struct rings *r)
{
	close_rings(r);
	vec_release(&r->all);
	vec_release(&r->heap);
	free(r->scratch);
}

struct ring *rings_find(const struct rings *r, int cpu)
{
	vec_for_each(ring, &r->all)
		if (ring->cpu == cpu)
			return ring;
	return NULL;
}

static uint64_t front_word(const struct ring *ring, size_t in_sample, size_t in_trailer)
{
	const struct perf_event_header *header = ring_front(ring);

	return ring_word(ring, header->type == PERF_RECORD_SAMPLE ? in_sample :
								    header->size - in_trailer);
}

/* Sets the time of @entry. False if its ring has nothing more up to @until. */
static bool look_ahead(struct ring_entry *entry, uint64_t until)
{
	if (!ring_front(entry->ring))
		return false;
	entry->time = front_word(entry->ring, RINGS_SAMPLE_TIME, TRAILER_TIME);
	return entry->time <= until;
}

static bool is_before(const struct ring_entry *a, const struct ring_entry *b)
{
	return a->time < b->time;
}

static void build_heap(struct rings *r, uint64_t until)
{
	r->heap.len = 0;
	vec_for_each(ring, &r->all) {
		struct ring_entry entry = { .ring = ring };

		ring_refresh(ring);
		if (!look_ahead(&entry, until))
			continue;
		r->heap.items[r->heap.len++] = entry;
		heap_sift_last(&r->heap, is_before);
	}
}

struct error *rings_drain(struct rings *r, uint64_t until,
			  struct error *(*take)(void *ctx, const struct ring_record *raw),
			  void *ctx)
{
	build_heap(r, until);
	while (r->heap.len) {
		struct ring_entry *top = r->heap.items;
		struct ring *ring = top->ring;
		const struct ring_record raw = {
			.header = ring_peek(ring, r->scratch),
			.ring = ring,
			.time = top->time,
			.id = front_word(ring, RINGS_SAMPLE_ID, TRAILER_ID),
			.tid = (uint32_t)(front_word(ring, RINGS_SAMPLE_TID, TRAILER_TID) >> 32),
		};

		TRY(take(ctx, &raw));
		ring_pop(ring);
		if (!look_ahead(top, until))
			*top = r->heap.items[--r->heap.len];
		heap_sift_top(&r->heap, is_before);
	}
	return NULL;
}
