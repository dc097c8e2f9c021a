/* The events of a recording, and which of them a raw record belongs to. */
#include "abi/decoder.h"

#include "abi/header.h"
#include "abi/sample.h"
#include "abi/sideband.h"
#include "abi/tracepoint.h"
#include "stream/event-name.h"

struct abi_decoder *abi_decoder_new(void)
{
	struct abi_decoder *d = calloc(1, sizeof(*d));

	if (!d)
		return NULL;
	d->arrays = malloc(sizeof(*d->arrays));
	if (d->arrays)
		return d;
	free(d);
	return NULL;
}

void abi_decoder_free(struct abi_decoder *d)
{
	if (!d)
		return;
	vec_for_each(event, &d->events)
		tracepoint_free((*event)->tracepoint);
	vec_release(&d->events);
	idmap_release(&d->by_id);
	strmap_release(&d->counters);
	arena_release(&d->arena);
	free(d->arrays);
	free(d);
}

/* The size of those @fields that @event has, each being one word. */
static size_t size_of_fields(const struct abi_event *event, uint64_t fields)
{
	return WORD * (size_t)__builtin_popcountll(event->attr.sample_type & fields);
}

static void locate_in_samples(struct abi_event *event)
{
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t before_id = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const size_t header = sizeof(struct perf_event_header);
	uint64_t type = event->attr.sample_type;

	if (type & PERF_SAMPLE_TIME)
		event->sample_time = header + size_of_fields(event, before_time);
	if (type & PERF_SAMPLE_IDENTIFIER)
		event->sample_id = header;
	else if (type & PERF_SAMPLE_ID)
		event->sample_id = header + size_of_fields(event, before_id);
}

static void locate_in_trailers(struct abi_event *event)
{
	const uint64_t from_id =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const uint64_t from_time = PERF_SAMPLE_TIME | from_id;
	uint64_t type = event->attr.sample_type;

	event->trailer = size_of_fields(event, PERF_SAMPLE_TID | from_time);
	if (type & PERF_SAMPLE_TIME)
		event->trailer_time = size_of_fields(event, from_time);
	if (type & PERF_SAMPLE_IDENTIFIER)
		event->trailer_id = WORD;
	else if (type & PERF_SAMPLE_ID)
		event->trailer_id = size_of_fields(event, from_id);
}

struct error *abi_add_event(struct abi_decoder *d, const struct perf_event_attr *attr,
			    struct str name, struct abi_event **out)
{
	struct abi_event *event = arena_calloc(&d->arena, 1, sizeof(*event));

	if (!event)
		return error_nomem();
	event->attr = *attr;
	TRY(abi_set_name(d, event, name));
	event->max_stack = attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH;
	locate_in_samples(event);
	if (attr->sample_id_all)
		locate_in_trailers(event);
	if (!vec_push(&d->events, event))
		return error_nomem();
	*out = event;
	return NULL;
}

struct error *abi_set_name(struct abi_decoder *d, struct abi_event *event, struct str name)
{
	struct str copy = arena_str(&d->arena, name);

	if (!copy.ptr)
		return error_nomem();
	event->name = copy;
	event->off_cpu = event->attr.type == PERF_TYPE_SOFTWARE &&
			 event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
			 event_kind(name) == EVENT_WAIT;
	return NULL;
}

struct error *abi_add_id(struct abi_decoder *d, struct abi_event *event, uint64_t id)
{
	return idmap_put(&d->by_id, id, event) ? NULL : error_nomem();
}

struct error *abi_set_format(struct abi_event *event, struct str format)
{
	tracepoint_free(event->tracepoint);
	event->tracepoint = NULL;
	return error_at(tracepoint_new(format, &event->tracepoint), "%s", event->name.ptr);
}

static bool is_sample(struct str raw)
{
	struct cursor c = cursor_on(raw.ptr, raw.len);

	return cursor_u32(&c) == PERF_RECORD_SAMPLE;
}

/* The word at @in_sample from the start of a sample, or at @in_trailer from another's end. */
static inline uint64_t word_at(struct str raw, size_t in_sample, size_t in_trailer)
{
	struct cursor c = cursor_on(raw.ptr, raw.len);
	size_t offset = is_sample(raw) ? in_sample : raw.len - in_trailer;

	if (offset < sizeof(struct perf_event_header))
		return 0;
	cursor_skip(&c, offset);
	return cursor_u64(&c);
}

/*
 * Records that perf made up have an ID of 0, and the first event's layout. That is
 * also the best guess for the side band of an event that the recording does not list.
 */
static inline const struct abi_event *event_of(const struct abi_decoder *d, struct str raw)
{
	const struct abi_event *first, *found;
	uint64_t id;

	if (unlikely(!d->events.len))
		return NULL;
	first = d->events.items[0];
	if (d->events.len == 1)
		return first;
	id = word_at(raw, first->sample_id, first->trailer_id);
	found = idmap_get(&d->by_id, id);
	if (likely(found))
		return found;
	return id && is_sample(raw) ? NULL : first;
}

uint64_t abi_time(const struct abi_decoder *d, struct str raw)
{
	const struct abi_event *event = event_of(d, raw);

	return event ? word_at(raw, event->sample_time, event->trailer_time) : 0;
}

static inline struct raw_record open_record(struct str bytes)
{
	struct cursor body = cursor_on(bytes.ptr, bytes.len);
	struct perf_event_header header = take_header(&body);

	return (struct raw_record){ .type = header.type, .misc = header.misc, .body = body };
}

uint64_t abi_cookie(const struct abi_decoder *d, struct str bytes)
{
	struct raw_record raw = open_record(bytes);

	if (raw.type == RECORD_CALLCHAIN_DEFERRED)
		return cursor_u64(&raw.body);
	raw.event = event_of(d, bytes);
	return raw.type == PERF_RECORD_SAMPLE && raw.event ? abi_sample_cookie(&raw) : 0;
}

struct error *abi_decode_joined(struct abi_decoder *d, struct str bytes, struct str chain,
				struct sink sink)
{
	struct raw_record raw = open_record(bytes);

	if (unlikely(chain.len)) {
		struct cursor c = open_record(chain).body;

		cursor_skip(&c, WORD); /* the cookie */
		raw.user_chain = cursor_array(&c, cursor_u64(&c), WORD);
		if (c.overrun || chain.len > UINT16_MAX)
			return abi_malformed(&raw);
	}
	if (unlikely(raw.body.overrun || bytes.len > UINT16_MAX))
		return abi_malformed(&raw);
	raw.event = event_of(d, bytes);
	if (unlikely(!raw.event)) {
		d->totals.strays += raw.type == PERF_RECORD_SAMPLE;
		return NULL;
	}
	if (likely(raw.type == PERF_RECORD_SAMPLE))
		return abi_decode_sample(d, &raw, sink);
	return abi_decode_sideband(d, &raw, sink);
}

struct error *abi_decode(struct abi_decoder *d, struct str bytes, struct sink sink)
{
	return abi_decode_joined(d, bytes, STR(""), sink);
}

const struct abi_totals *abi_totals(const struct abi_decoder *d)
{
	return &d->totals;
}
