#include "report/top/recent.h"

#include "base/clock.h"
#include "model/profile.h"

/* A key is the thread, and then for each of these its length, its bytes and a NUL. */
static const enum field texts[] = { F_EVENT, F_STATE, F_COMM, F_SYM, F_DSO, F_FRAMES, F_DSOS };

static uint64_t slot_length(const struct recent *r)
{
	return MAX(r->span / RECENT_SLOTS, 1);
}

static struct recent_slot *current_slot(struct recent *r)
{
	return &r->slots[r->now / slot_length(r) % RECENT_SLOTS];
}

static void advance(struct recent *r, uint64_t to)
{
	uint64_t from = r->now / slot_length(r);

	r->now = MAX(r->now, to);
	for (uint64_t i = 1; i <= MIN(r->now / slot_length(r) - from, RECENT_SLOTS); i++) {
		struct recent_slot *slot = &r->slots[(from + i) % RECENT_SLOTS];

		strmap_clear(&slot->stacks);
		slot->samples = slot->lost = 0;
	}
}

void recent_tick(struct recent *r)
{
	if (r->first_clock)
		advance(r, clock_now() - r->first_clock);
}

static void follow_time(struct recent *r, uint64_t time)
{
	if (!r->first_clock)
		r->first_clock = clock_now();
	if (!r->has_offset)
		r->offset = time - r->now;
	r->has_offset = true;
	if ((int64_t)(time - r->offset) > 0)
		advance(r, time - r->offset);
}

static struct error *add_sample(struct recent *r, const struct record *rec)
{
	bool is_wait = sample_activity(rec) != ACTIVITY_RUNNING;
	uint64_t period = sample_period(rec);
	int64_t tid = record_i64(rec, F_TID);
	struct strmap_entry *entry;

	follow_time(r, record_u64(rec, F_TIME) + (is_wait ? period : 0));
	r->unnamed |=
		!record_has(rec, F_SYM) && !record_has(rec, F_FRAMES) && record_has(rec, F_IP);
	buf_clear(&r->key);
	buf_put_str(&r->key, STRMAP_KEY(tid));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct str text = record_str(rec, texts[i]);

		buf_put_str(&r->key, STRMAP_KEY(text.len));
		list_add(&r->key, text);
	}
	entry = r->key.failed ? NULL :
				strmap_intern(&current_slot(r)->stacks, buf_str(&r->key), NULL);
	if (!entry)
		return error_nomem();
	entry->number += is_wait ? MIN(period, r->span) : period;
	current_slot(r)->samples++;
	return NULL;
}

struct error *recent_put(void *recent, struct record *rec)
{
	struct recent *r = recent;

	if (rec->type == REC_RUN)
		r->has_offset = false;
	else if (rec->type == REC_LOST)
		current_slot(r)->lost += record_has(rec, F_COUNT) ? record_u64(rec, F_COUNT) : 1;
	return rec->type == REC_SAMPLE ? add_sample(r, rec) : NULL;
}

static void unpack(const struct strmap_entry *entry, struct record *rec)
{
	const char *at = entry->key.ptr + sizeof(int64_t);

	record_init(rec, REC_SAMPLE);
	record_set_i64(rec, F_TID, *(const int64_t *)(const void *)entry->key.ptr);
	record_set_u64(rec, F_PERIOD, entry->number);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct str text = { at + sizeof(text.len), 0 };

		memcpy(&text.len, at, sizeof(text.len));
		if (text.len)
			record_set_str(rec, texts[i], text);
		at = text.ptr + text.len + 1;
	}
}

struct error *recent_replay(const struct recent *r, bool waits, struct sink sink)
{
	struct record rec;

	for (size_t i = 0; i < RECENT_SLOTS; i++) {
		vec_for_each(entry, &r->slots[i].stacks.entries) {
			unpack(*entry, &rec);
			if ((sample_activity(&rec) != ACTIVITY_RUNNING) == waits)
				TRY(sink_put(sink, &rec));
		}
	}
	return NULL;
}

struct recent_totals recent_totals(const struct recent *r)
{
	uint64_t held = (RECENT_SLOTS - 1) * slot_length(r) + r->now % slot_length(r);
	struct recent_totals totals = { .span = MIN(r->now, held) };

	for (size_t i = 0; i < RECENT_SLOTS; i++) {
		totals.samples += r->slots[i].samples;
		totals.lost += r->slots[i].lost;
	}
	return totals;
}

void recent_release(struct recent *r)
{
	for (size_t i = 0; i < RECENT_SLOTS; i++)
		strmap_release(&r->slots[i].stacks);
	buf_release(&r->key);
}
