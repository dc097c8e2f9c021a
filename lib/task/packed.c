#include "task/packed.h"

#include "base/cursor.h"

/* An entry's first byte: its kind, whether it defines its slot, and the slot. */
enum entry_kind { ENTRY_IN, ENTRY_OUT, ENTRY_PREEMPT, ENTRY_WAKEUP };
enum { KIND_MASK = 3, DEFINES_SLOT = 4, SLOT_SHIFT = 3 };

static enum field id_field(enum entry_kind kind, size_t index)
{
	static const enum field fields[PACKED_IDS] = { F_CPU, F_PID, F_TID, F_OTHERPID,
						       F_OTHERTID };

	return kind == ENTRY_WAKEUP && fields[index] == F_TID ? F_WOKEN : fields[index];
}

bool packer_takes(const struct record *rec)
{
	if (rec->type == REC_SWITCH)
		return !record_has(rec, F_REASON);
	return rec->type == REC_WAKEUP && !record_has(rec, F_WAKER) && !record_has(rec, F_WAKERTID);
}

static enum entry_kind kind_of(const struct record *rec)
{
	if (rec->type == REC_WAKEUP)
		return ENTRY_WAKEUP;
	if (str_is(record_str(rec, F_DIR), "in"))
		return ENTRY_IN;
	return record_u64(rec, F_PREEMPT) ? ENTRY_PREEMPT : ENTRY_OUT;
}

/* Ids are written plus one, since -1 stands for a task that has none any more. */
static void put_slot(struct buf *out, const struct packed_slot *slot)
{
	buf_put_varint(out, slot->present);
	for (size_t i = 0; i < PACKED_IDS; i++)
		if (slot->present >> i & 1)
			buf_put_varint(out, (uint64_t)slot->ids[i] + 1);
}

static void take_slot(struct cursor *in, struct packed_slot *slot)
{
	slot->present = cursor_varint(in);
	for (size_t i = 0; i < PACKED_IDS; i++)
		if (slot->present >> i & 1)
			slot->ids[i] = (int64_t)(cursor_varint(in) - 1);
}

void packer_add(struct packer *p, const struct record *rec)
{
	uint64_t time = record_u64(rec, F_TIME), hash = 0;
	enum entry_kind kind = kind_of(rec);
	struct packed_slot slot = { 0 };
	size_t index;
	bool known;

	for (size_t i = 0; i < PACKED_IDS; i++) {
		slot.present |= (uint64_t)record_has(rec, id_field(kind, i)) << i;
		slot.ids[i] = record_i64(rec, id_field(kind, i));
		hash = hash * 3 + (uint64_t)slot.ids[i];
	}
	index = (hash + slot.present) % PACKED_SLOTS;
	known = !memcmp(&p->slots[index], &slot, sizeof(slot));
	p->slots[index] = slot;
	if (!p->data.len)
		p->first = p->last = time;

	buf_putc(&p->data, (char)(index << SLOT_SHIFT | (known ? 0 : DEFINES_SLOT) | kind));
	if (!known)
		put_slot(&p->data, &slot);
	buf_put_varint(&p->data, time - p->last);
	p->last = time;
}

struct error *packer_flush(struct packer *p, struct sink out)
{
	struct record rec;

	TRY(buf_error(&p->data));
	if (!p->data.len)
		return NULL;
	record_init(&rec, REC_SWITCHES);
	record_set_u64(&rec, F_TIME, p->first);
	record_set_str(&rec, F_DATA, buf_str(&p->data));
	buf_clear(&p->data);
	memset(p->slots, 0, sizeof(p->slots));
	return sink_put(out, &rec);
}

void packer_release(struct packer *p)
{
	buf_release(&p->data);
}

static struct error *put_entry(enum entry_kind kind, const struct packed_slot *slot, uint64_t time,
			       struct sink out)
{
	struct record rec;

	record_init(&rec, kind == ENTRY_WAKEUP ? REC_WAKEUP : REC_SWITCH);
	record_set_u64(&rec, F_TIME, time);
	for (size_t i = 0; i < PACKED_IDS; i++)
		if (slot->present >> i & 1)
			record_set_i64(&rec, id_field(kind, i), slot->ids[i]);
	if (kind != ENTRY_WAKEUP)
		record_set_str(&rec, F_DIR, kind == ENTRY_IN ? STR("in") : STR("out"));
	if (kind == ENTRY_PREEMPT)
		record_set_u64(&rec, F_PREEMPT, 1);
	return sink_put(out, &rec);
}

struct error *unpack_switches(const struct record *switches, struct sink out)
{
	struct str data = record_str(switches, F_DATA);
	struct cursor in = cursor_on(data.ptr, data.len);
	struct packed_slot slots[PACKED_SLOTS] = { 0 };
	uint64_t time = record_u64(switches, F_TIME);

	while (cursor_left(&in)) {
		uint8_t head = cursor_u8(&in);
		struct packed_slot *slot = &slots[head >> SLOT_SHIFT];

		if (head & DEFINES_SLOT)
			take_slot(&in, slot);
		time += cursor_varint(&in);
		if (in.overrun || !slot->present)
			return error_new("the data of a `switches` record is damaged");
		TRY(put_entry(head & KIND_MASK, slot, time, out));
	}
	return NULL;
}
