#include "capture/bpf/watch.h"

#include <errno.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "abi/decoder.h"
#include "capture/rings.h"

/* Holds the announcement of a program with as many subprograms as the kernel allows. */
#define RING_SIZE (32 * KIB)

/* A symbol's name has up to 512 bytes. */
enum { ANNOUNCEMENT_MAX = 576 };

static struct error *open_ring(struct bpf_watch *w, const struct perf_event_attr *attr, int cpu)
{
	struct ring ring = { .cpu = cpu };

	if (!vec_reserve(&w->rings, 1))
		return error_nomem();
	ring.fd = perf_open(attr, -1, cpu, -1, 0);
	if (ring.fd < 0) /* ENODEV: it is offline */
		return errno == ENODEV ? NULL : error_os(errno, "cannot watch CPU %d", cpu);
	w->rings.items[w->rings.len++] = ring;
	return ring_map(&vec_last(&w->rings), MAX(RING_SIZE, (size_t)getpagesize()));
}

struct error *bpf_watch_open(struct bpf_watch *w, bool perf_clock)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.ksymbol = 1,
		.bpf_event = 1,
		.exclude_kernel = 1,
		.watermark = 1,
		.wakeup_watermark = 1,
		.use_clockid = !perf_clock,
		.clockid = perf_clock ? 0 : CLOCK_MONOTONIC,
	};
	struct error *err = NULL;
	struct abi_event *event;

	for (int cpu = 0, count = get_nprocs_conf(); !err && cpu < count; cpu++)
		err = open_ring(w, &attr, cpu);
	if (!err) {
		w->decoder = abi_decoder_new();
		w->scratch = malloc(sizeof(*w->scratch));
		err = w->decoder && w->scratch ?
			      abi_add_event(w->decoder, &attr, STR("bpf"), &event) :
			      error_nomem();
	}
	if (err)
		bpf_watch_release(w);
	return err;
}

/* The kernel reports a loss only with the next record, which may never come. */
static struct error *put_lost(struct sink sink)
{
	struct record rec;

	record_init(&rec, REC_LOST);
	return sink_put(sink, &rec);
}

struct error *bpf_watch_drain(struct bpf_watch *w, struct sink sink)
{
	vec_for_each(ring, &w->rings) {
		const struct perf_event_header *raw;

		ring_refresh(ring);
		if (ring->head - ring->tail > ring->size - ANNOUNCEMENT_MAX)
			TRY(put_lost(sink));
		while ((raw = ring_peek(ring, w->scratch))) {
			TRY(abi_decode(w->decoder, (struct str){ (const char *)raw, raw->size },
				       sink));
			ring_pop(ring);
		}
	}
	return NULL;
}

void bpf_watch_release(struct bpf_watch *w)
{
	vec_for_each(ring, &w->rings) {
		ring_unmap(ring);
		close(ring->fd);
	}
	vec_release(&w->rings);
	if (w->decoder)
		abi_decoder_free(w->decoder);
	free(w->scratch);
	*w = (struct bpf_watch){ 0 };
}
