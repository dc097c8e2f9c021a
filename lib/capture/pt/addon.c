#include "capture/pt/addon.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/vec.h"
#include "capture/pt/aux-ring.h"
#include "capture/pt/setup.h"
#include "events/cpuid.h"

/* Some 30 ms of the densest trace, for each CPU. */
#define AUX_RING_SIZE (8 * MIB)

struct tsc_clock {
	uint64_t mult, shift, zero;
};

struct pt_addon {
	struct addon addon;
	const struct diag *diag;
	size_t lockable;
	struct pt_setup setup;
	struct tsc_clock clock;
	VEC(struct aux_ring) rings;
	struct sink out;
	uint64_t overflows;
};

static struct pt_addon *pt_of(struct addon *a)
{
	return container_of(a, struct pt_addon, addon);
}

/* The kernel changes `lock` around its updates of the page. */
static bool read_clock(const volatile struct perf_event_mmap_page *page, struct tsc_clock *clock)
{
	uint32_t sequence;
	bool valid;

	do {
		sequence = page->lock;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		*clock = (struct tsc_clock){ page->time_mult, page->time_shift, page->time_zero };
		valid = page->cap_user_time_zero;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (page->lock != sequence);
	return valid;
}

/* Were each to take all that it can get, the first CPUs would leave the last ones nothing. */
static size_t aux_size(const struct pt_addon *pt, const struct ring *ring)
{
	size_t size = AUX_RING_SIZE;

	while (size > AUX_RING_MIN && ring->size + size > pt->lockable)
		size /= 2;
	return size;
}

static struct error *attach(struct addon *a, int fd, struct ring *ring)
{
	struct pt_addon *pt = pt_of(a);

	if (!read_clock(ring->page, &pt->clock))
		return error_new(
			"Intel PT: the kernel does not relate the TSC to its clock, so a "
			"trace cannot be matched with threads; see whether it has marked the "
			"TSC unstable");
	if (!vec_reserve(&pt->rings, 1))
		return error_nomem();
	TRY(error_at(aux_ring_map(&pt->rings.items[pt->rings.len], fd, ring, aux_size(pt, ring)),
		     "Intel PT"));
	pt->rings.len++;
	return NULL;
}

static uint64_t read_tsc(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

static uint64_t now(struct addon *a)
{
	const struct tsc_clock *clock = &pt_of(a)->clock;
	uint64_t tsc = read_tsc(), whole = tsc >> clock->shift,
		 part = tsc - (whole << clock->shift);

	return clock->zero + whole * clock->mult + (part * clock->mult >> clock->shift);
}

static struct error *start(struct addon *a, struct sink out)
{
	struct pt_addon *pt = pt_of(a);
	struct record info = pt->setup.auxinfo;
	char cpuid[CPUID_MAX];

	pt->out = out;
	if (cpuid_of_host(cpuid))
		record_set_text(&info, F_CPUID, cpuid);
	record_set_u64(&info, F_TIMEMULT, pt->clock.mult);
	record_set_u64(&info, F_TIMESHIFT, pt->clock.shift);
	record_set_u64(&info, F_TIMEZERO, pt->clock.zero);
	return sink_put(out, &info);
}

static struct error *drain(struct addon *a)
{
	struct pt_addon *pt = pt_of(a);

	vec_for_each(ring, &pt->rings)
		TRY(aux_ring_drain(ring, pt->out));
	return NULL;
}

/* The kernel disables an event whose area has filled up. The decoder reports the gap. */
static struct error *watch_for_overflow(struct addon *a, struct ring *ring UNUSED,
					const struct perf_event_header *record)
{
	struct cursor c = cursor_on(record, record->size);

	cursor_skip(&c, sizeof(*record) + 2 * sizeof(uint64_t)); /* the offset and the size */
	if (record->type != PERF_RECORD_AUX || !(cursor_u64(&c) & PERF_AUX_FLAG_TRUNCATED))
		return NULL;
	pt_of(a)->overflows++;
	a->stalled = true;
	return drain(a);
}

static struct error *finish(struct addon *a)
{
	struct pt_addon *pt = pt_of(a);

	if (pt->overflows)
		diag_say(pt->diag,
			 "Intel PT: a buffer filled up %" PRIu64 " times, so the trace has gaps; "
			 "write with -b to a fast disk, or trace less",
			 pt->overflows);
	return drain(a);
}

static void free_addon(struct addon *a)
{
	struct pt_addon *pt = pt_of(a);

	vec_for_each(ring, &pt->rings)
		aux_ring_unmap(ring);
	vec_release(&pt->rings);
	free(pt);
}

struct error *pt_addon_new(const char *sysfs, size_t lockable, const struct diag *diag,
			   struct addon **out)
{
	struct pt_setup setup;
	struct pt_addon *pt;

	TRY(pt_setup_read(sysfs, &setup));
	pt = malloc(sizeof(*pt));
	if (!pt)
		return error_nomem();
	*pt = (struct pt_addon){ .diag = diag, .lockable = lockable, .setup = setup };
	pt->addon = (struct addon){
		.attr = &pt->setup.attr,
		.name = PT_PMU,
		.attach = attach,
		.now = now,
		.start = start,
		.poll = drain,
		.raw = watch_for_overflow,
		.finish = finish,
		.free = free_addon,
	};
	*out = &pt->addon;
	return NULL;
}
