#include "abi/readout.h"

static size_t size_of_fields(uint64_t fields)
{
	return sizeof(uint64_t) * (size_t)__builtin_popcountll(fields);
}

static void take_times(struct readout *r, struct cursor *c)
{
	if (r->format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		r->enabled = cursor_u64(c);
	if (r->format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		r->running = cursor_u64(c);
}

struct readout readout_take(struct cursor *c, uint64_t format)
{
	const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	size_t each =
		sizeof(uint64_t) + size_of_fields(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	struct readout r = { .format = format, .left = 1 };
	struct str counters;

	if (format & PERF_FORMAT_GROUP) {
		r.left = cursor_u64(c);
		take_times(&r, c);
	} else {
		each += size_of_fields(format & times);
	}
	counters = cursor_array(c, r.left, each);
	r.rest = cursor_on(counters.ptr, counters.len);
	if (c->overrun)
		r.left = 0;
	return r;
}

bool readout_next(struct readout *r)
{
	if (!r->left)
		return false;
	r->left--;
	r->value = cursor_u64(&r->rest);
	if (!(r->format & PERF_FORMAT_GROUP))
		take_times(r, &r->rest);
	if (r->format & PERF_FORMAT_ID)
		r->id = cursor_u64(&r->rest);
	cursor_skip(&r->rest, size_of_fields(r->format & PERF_FORMAT_LOST));
	return true;
}
