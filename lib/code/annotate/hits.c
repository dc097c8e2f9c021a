#include "code/annotate/hits.h"

struct place {
	uint64_t module, addr;
};

static struct str event_of(const struct record *rec)
{
	return rec->type == REC_INSN ? STR("instructions") : record_str(rec, F_EVENT);
}

struct str hits_event(const struct hits *h)
{
	if (h->filter.event)
		return str_from(h->filter.event);
	return table_len(&h->events) ? table_at(&h->events, 0)->key : STR("");
}

static bool is_wanted(const struct hits *h, const struct record *rec)
{
	return str_eq(event_of(rec), hits_event(h)) &&
	       (h->filter.tid < 0 || h->filter.tid == record_i64(rec, F_TID)) &&
	       time_range_holds(&h->filter.time, h->origin, record_u64(rec, F_TIME));
}

static uint64_t leaf_of(const struct record *rec)
{
	struct addrs stack = record_addrs(rec, F_STACK);

	return record_has(rec, F_IP) || !stack.len ? record_u64(rec, F_IP) :
						     stack.at[stack.len - 1];
}

static struct error *count(struct hits *h, const struct record *rec)
{
	struct tally one = { 1, record_has(rec, F_PERIOD) ? (double)record_u64(rec, F_PERIOD) : 1 };
	struct location at;
	struct place place;
	struct tally *tally;

	tally_add(&h->total, one);
	TRY(symbolizer_locate(h->symbolizer, record_i64(rec, F_PID), leaf_of(rec), &at));
	if (!at.module)
		return NULL;
	place = (struct place){ (uintptr_t)at.module, at.addr };
	tally = table_value(&h->places, TABLE_KEY(place), sizeof(*tally));
	if (!tally)
		return error_nomem();
	tally_add(tally, one);
	return NULL;
}

static struct error *hits_put(void *ctx, struct record *rec)
{
	struct hits *h = ctx;

	if (rec->type == REC_RUN) {
		h->has_origin = false;
		if (!h->started)
			h->started = record_u64(rec, F_STARTED);
	} else if (!h->has_origin && record_has(rec, F_TIME)) {
		h->has_origin = true;
		h->origin = record_u64(rec, F_TIME);
	}
	if (rec->type == REC_LOST)
		h->lost += record_u64(rec, F_COUNT);
	TRY(symbolizer_apply(h->symbolizer, rec));
	if (rec->type != REC_SAMPLE && rec->type != REC_INSN)
		return NULL;
	if (!table_intern(&h->events, event_of(rec), NULL))
		return error_nomem();
	return is_wanted(h, rec) ? count(h, rec) : NULL;
}

struct sink hits_sink(struct hits *h)
{
	return (struct sink){ hits_put, h };
}

/* By whichever is fewer: the addresses asked about, or those that were hit. */
struct tally hits_in(const struct hits *h, const struct module *module, uint64_t addr, uint64_t len)
{
	bool by_address = len <= table_len(&h->places);
	struct tally sum = { 0 };

	for (uint64_t i = 0; i < MIN(len, table_len(&h->places)); i++) {
		struct place place = { (uintptr_t)module, addr + i };
		const struct table_entry *entry = by_address ?
							  table_find(&h->places, TABLE_KEY(place)) :
							  table_at(&h->places, i);

		if (!entry)
			continue;
		memcpy(&place, entry->key.ptr, sizeof(place));
		if (place.module == (uintptr_t)module && place.addr - addr < len)
			tally_add(&sum, *(const struct tally *)entry->ptr);
	}
	return sum;
}

void hits_release(struct hits *h)
{
	table_release(&h->events);
	table_release(&h->places);
}
