#include "import/perf/counts.h"

struct reading {
	const struct attr_entry *entry;
	uint64_t value, enabled, running;
};

/* With --interval the readings are running totals, so each replaces the last. */
struct error *counts_read(struct counts *counts, const struct attrs *attrs, struct cursor *c)
{
	struct cursor id = *c;
	struct str key = cursor_bytes(c, sizeof(uint64_t) + 2 * sizeof(uint32_t));
	struct reading reading = { .entry = idmap_get(&attrs->by_id, cursor_u64(&id)) }, *kept;

	reading.value = cursor_u64(c);
	reading.enabled = cursor_u64(c);
	reading.running = cursor_u64(c);
	if (c->overrun || !reading.entry)
		return NULL;
	kept = strmap_value(&counts->readings, key, sizeof(*kept));
	if (!kept)
		return error_nomem();
	*kept = reading;
	return NULL;
}

static struct error *put_total(const struct reading *total, const struct event *event,
			       struct sink sink)
{
	struct record rec;

	record_init(&rec, REC_COUNT);
	record_set_text(&rec, F_EVENT, event->name);
	if (total->running)
		record_set_u64(&rec, F_VALUE, total->value);
	record_set_u64(&rec, F_ENABLED, total->enabled);
	record_set_u64(&rec, F_RUNNING, total->running);
	return sink_put(sink, &rec);
}

struct error *counts_put(const struct counts *counts, const struct attrs *attrs, struct sink sink)
{
	struct error *err = NULL;
	struct reading *totals;

	if (!strmap_len(&counts->readings))
		return NULL;
	totals = calloc(attrs->entries.len, sizeof(*totals));
	if (!totals)
		return error_nomem();
	vec_for_each(kept, &counts->readings.entries) {
		const struct reading *reading = (*kept)->ptr;
		struct reading *total = &totals[reading->entry->index];

		total->entry = reading->entry;
		total->value += reading->value;
		total->enabled += reading->enabled;
		total->running += reading->running;
	}
	for (size_t i = 0; i < attrs->entries.len && !err; i++)
		if (totals[i].entry)
			err = put_total(&totals[i], &attrs->announced.events.items[i], sink);
	free(totals);
	return err;
}

void counts_release(struct counts *counts)
{
	strmap_release(&counts->readings);
}
