#include "annotate/hits.h"

#include "stream/event-name.h"
#include "unwind/arch.h"

enum { SUGGESTIONS_MAX = 3 };

/* A key, and so without padding. */
struct place {
	uint64_t module, addr;
};

/* All core types are one event, unless the user has named one of them. */
static struct str event_of(struct hits *h, const struct record *rec)
{
	struct str name = record_str(rec, rec->type == REC_EVENT ? F_NAME : F_EVENT);

	if (rec->type == REC_INSN)
		return STR("instructions");
	if (event_core_type(str_from(h->filter.event)).len)
		return name;
	buf_clear(&h->name);
	event_put_common_name(&h->name, name);
	return buf_str(&h->name);
}

struct str hits_event(const struct hits *h)
{
	return h->event ? h->event->key : str_from(h->filter.event);
}

struct error *hits_check_event(const struct hits *h)
{
	struct buf names = { 0 };
	struct error *err = NULL;

	vec_for_each(event, &h->events.entries)
		if (!h->event && (*event)->number)
			buf_printf(&names, "%s%s", names.len ? ", " : "", (*event)->key.ptr);
	if (names.len)
		err = error_new("no samples of the event '%s'; the stream has %s", h->filter.event,
				buf_cstr(&names));
	buf_release(&names);
	return err;
}

/* Lower is better: as in a report, the name as it was given, and then the first to be declared. */
static size_t rank_of(const struct hits *h, const struct strmap_entry *event)
{
	const char *wanted = h->filter.event;

	if (!event || (wanted && !str_is(event->key, wanted) && !event_name_is(event->key, wanted)))
		return SIZE_MAX;
	return wanted && str_is(event->key, wanted) ? 0 : 1 + event->index;
}

/* What has been counted of another event is forgotten. */
static void choose_event(struct hits *h, const struct strmap_entry *event)
{
	if (event == h->event || rank_of(h, event) >= rank_of(h, h->event))
		return;
	h->event = event;
	h->total = (struct hit_count){ 0 };
	strmap_clear(&h->places);
}

static bool is_wanted(const struct hits *h, const struct record *rec)
{
	return (h->filter.tid < 0 || h->filter.tid == record_i64(rec, F_TID)) &&
	       time_range_holds(&h->filter.time, h->origin.time, record_u64(rec, F_TIME));
}

static uint64_t leaf_of(const struct record *rec)
{
	struct addrs stack = record_addrs(rec, F_STACK);

	return record_has(rec, F_IP) || !stack.len ? record_u64(rec, F_IP) :
						     stack.at[stack.len - 1];
}

static struct error *note_place(struct hits *h, struct process_view *view, uint64_t addr,
				struct hit_count more)
{
	struct addr_location *loc;
	struct hit_place *hit;
	struct place place;

	TRY(view_locate(view, addr, &loc));
	if (!loc->placed)
		return NULL;
	place = (struct place){ (uintptr_t)loc->module, loc->addr };
	hit = strmap_value(&h->places, STRMAP_KEY(place), sizeof(*hit));
	if (!hit)
		return error_nomem();
	hit->location = loc;
	hit_count_add(&hit->tally, more);
	return NULL;
}

static struct error *count(struct hits *h, const struct record *rec)
{
	struct process_view view = symbolizer_view(h->symbolizer, record_i64(rec, F_PID));
	struct addrs stack = record_addrs(rec, F_STACK);
	struct hit_count one = { 1, record_has(rec, F_PERIOD) ? (double)record_u64(rec, F_PERIOD) :
								1 };

	hit_count_add(&h->total, one);
	for (size_t i = 0; i + 1 < stack.len; i++)
		TRY(note_place(h, &view, stack.at[i] - 1, (struct hit_count){ 0 }));
	return note_place(h, &view, leaf_of(rec), one);
}

static struct error *hits_put(void *ctx, struct record *rec)
{
	struct hits *h = ctx;
	struct strmap_entry *event;

	if (rec->type == REC_RUN) {
		h->arch = arch_named(record_str(rec, F_ARCH), 64);
		h->has_run = true;
		h->origin = NO_RUN_ORIGIN;
		if (!h->started)
			h->started = record_u64(rec, F_STARTED);
	}
	if (!h->origin.settled)
		run_origin_follow(&h->origin, rec);
	h->undecoded |= rec->type == REC_AUX;
	if (rec->type == REC_LOST)
		h->lost += record_u64(rec, F_COUNT);
	TRY(symbolizer_apply(h->symbolizer, rec));
	if (rec->type != REC_SAMPLE && rec->type != REC_INSN && rec->type != REC_EVENT)
		return NULL;
	event = strmap_intern(&h->events, event_of(h, rec), NULL);
	if (!event || h->name.failed)
		return error_nomem();
	if (rec->type == REC_EVENT)
		return NULL;
	event->number++;
	choose_event(h, event);
	return event == h->event && is_wanted(h, rec) ? count(h, rec) : NULL;
}

struct sink hits_sink(struct hits *h)
{
	h->origin = NO_RUN_ORIGIN;
	return (struct sink){ hits_put, h };
}

/* By whichever is fewer: the addresses asked about, or those that were hit. */
struct hit_count hits_in(const struct hits *h, const struct module *module, uint64_t addr,
			 uint64_t len)
{
	bool by_address = len <= strmap_len(&h->places);
	struct hit_count sum = { 0 };

	for (uint64_t i = 0; i < MIN(len, strmap_len(&h->places)); i++) {
		struct place place = { (uintptr_t)module, addr + i };
		const struct strmap_entry *entry =
			by_address ? strmap_find(&h->places, STRMAP_KEY(place)) :
				     strmap_at(&h->places, i);

		if (!entry)
			continue;
		memcpy(&place, entry->key.ptr, sizeof(place));
		if (place.module == (uintptr_t)module && place.addr - addr < len)
			hit_count_add(&sum, ((const struct hit_place *)entry->ptr)->tally);
	}
	return sum;
}

/* Gives each sampled name that has @part in it the `number` of its samples. */
static struct error *count_similar(const struct hits *h, struct str part, struct strmap *names)
{
	for (size_t i = 0; i < strmap_len(&h->places); i++) {
		const struct hit_place *hit = strmap_at(&h->places, i)->ptr;
		struct addr_location *loc = hit->location;
		struct strmap_entry *name;

		TRY(location_need_function(loc));
		if (!hit->tally.samples || loc->unnamed ||
		    !memmem(loc->function.ptr, loc->function.len, part.ptr, part.len))
			continue;
		name = strmap_intern(names, loc->function, NULL);
		if (!name)
			return error_nomem();
		name->number += hit->tally.samples;
	}
	return NULL;
}

struct error *hits_suggest(const struct hits *h, struct str part, struct buf *names)
{
	struct strmap similar = { 0 };
	struct error *err = count_similar(h, part, &similar);

	for (size_t n = 0; !err && n < MIN(strmap_len(&similar), SUGGESTIONS_MAX); n++) {
		struct strmap_entry *best = strmap_at(&similar, 0);

		for (size_t i = 1; i < strmap_len(&similar); i++)
			if (strmap_at(&similar, i)->number > best->number)
				best = strmap_at(&similar, i);
		buf_printf(names, "%s%s", n ? ", " : "", best->key.ptr);
		best->number = 0;
	}
	strmap_release(&similar);
	return err ? err : buf_error(names);
}

void hits_release(struct hits *h)
{
	strmap_release(&h->events);
	buf_release(&h->name);
	strmap_release(&h->places);
}
