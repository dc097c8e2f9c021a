#include "base/hash.h"
#include "stream/binary.h"
#include "stream/text.h"

/* When to start afresh: well within a reader's limits, and kind to its caches. */
enum { SHAPES_ENOUGH = 1024, VALUES_ENOUGH = 1 << 17 };
#define BYTES_ENOUGH (8 * MIB)

enum method { AS_NUMBER, AS_INTERNED, AS_LITERAL, AS_DELTA };

struct encoder_slot {
	enum field field;
	enum method method;
	uint64_t number; /* the previous value */
};

struct encoder_shape {
	struct field_set present;
	uint32_t number;
	size_t nfields; /* from the schema, each with a slot */
	struct encoder_slot slots[];
};

/* Returns where the body starts, after one byte for a length that is yet unknown. */
static inline size_t open_frame(struct buf *out, enum frame_tag tag)
{
	buf_add(out, (const uint8_t[]){ (uint8_t)tag, 0 }, 2);
	return out->len;
}

static NOINLINE void close_long_frame(struct buf *out, size_t body)
{
	size_t len = out->len - body, more;
	char varint[VARINT_MAX];

	if (!buf_reserve(out, VARINT_MAX))
		return;
	more = (size_t)(format_varint(varint, len) - varint) - 1;
	memmove(out->data + body + more, out->data + body, len);
	memcpy(out->data + body - 1, varint, more + 1);
	out->len += more;
}

static inline void close_frame(struct buf *out, size_t body)
{
	if (unlikely(out->failed))
		return;
	if (likely(out->len - body < 0x80))
		out->data[body - 1] = (char)(out->len - body);
	else
		close_long_frame(out, body);
}

static void put_sized(struct buf *out, struct str bytes)
{
	buf_put_varint(out, bytes.len);
	buf_put_str(out, bytes);
}

static void start(struct binary_encoder *enc, struct buf *out)
{
	size_t body = open_frame(out, FRAME_START);

	buf_puts(out, BINARY_MAGIC);
	buf_put_varint(out, STREAM_VERSION);
	close_frame(out, body);

	if (strmap_len(&enc->values))
		memset(enc->lent, 0, sizeof(enc->lent));
	strmap_clear(&enc->shapes);
	strmap_clear(&enc->values);
	memset(enc->recent, 0, sizeof(enc->recent));
	ustack_window_release(&enc->window);
	enc->bytes = 0;
	enc->started = true;
}

static enum method method_for(const struct binary_encoder *enc, enum field f)
{
	if (!kind_is_bytes(schema_fields[f].kind))
		return AS_NUMBER;
	if (f == F_USTACK)
		return AS_DELTA;
	if (f == F_STACK && enc->repeats_stacks)
		return AS_LITERAL;
	/* These never repeat. */
	return schema_fields[f].kind == KIND_BLOB || f == F_REGS ? AS_LITERAL : AS_INTERNED;
}

/* The body of the shape frame for @rec. It also serves as the shape's key. */
static void describe_shape(struct buf *out, const struct record *rec)
{
	const struct record_info *info = &schema_records[rec->type];

	put_sized(out, rec->type_name);
	for (size_t i = 0; i < info->nfields; i++) {
		enum field f = info->fields[i];

		if (!record_has(rec, f))
			continue;
		buf_put_varint(out, f == F_USTACK ? KIND_DELTA : (uint64_t)schema_fields[f].kind);
		put_sized(out, schema_fields[f].key);
	}
	for (size_t i = 0; i < rec->nextras; i++) {
		buf_put_varint(out, KIND_SPELT);
		put_sized(out, rec->extras[i].key);
	}
}

static struct encoder_shape *new_shape(struct binary_encoder *enc, const struct record *rec)
{
	const struct record_info *info = &schema_records[rec->type];
	size_t size = sizeof(struct encoder_shape) + info->nfields * sizeof(struct encoder_slot);
	struct encoder_shape *shape = arena_calloc(&enc->shapes.arena, 1, size);

	if (!shape)
		return NULL;
	shape->present = rec->present;
	for (size_t i = 0; i < info->nfields; i++) {
		enum field f = info->fields[i];

		if (record_has(rec, f))
			shape->slots[shape->nfields++] =
				(struct encoder_slot){ f, method_for(enc, f), 0 };
	}
	enc->bytes += size;
	return shape;
}

/* Finds the shape of @rec, and writes its frame if it is new. */
static NOINLINE struct encoder_shape *look_up_shape(struct binary_encoder *enc, struct buf *out,
						    const struct record *rec)
{
	struct encoder_shape *shape;
	struct strmap_entry *entry;

	buf_clear(&enc->scratch);
	describe_shape(&enc->scratch, rec);
	entry = strmap_intern(&enc->shapes, buf_str(&enc->scratch), NULL);
	if (!entry)
		return NULL;
	if (!entry->ptr) {
		entry->ptr = shape = new_shape(enc, rec);
		if (!shape)
			return NULL;
		shape->number = entry->index;
		enc->bytes += entry->key.len;
		buf_putc(out, (char)FRAME_SHAPE);
		put_sized(out, entry->key);
	}
	return entry->ptr;
}

/* Samples alternate between a few shapes, such as with and without a kernel stack. */
static struct encoder_shape *shape_of(struct binary_encoder *enc, struct buf *out,
				      const struct record *rec)
{
	struct encoder_shape **recent = enc->recent[rec->type];

	if (unlikely(rec->nextras || rec->type == REC_UNKNOWN))
		return look_up_shape(enc, out, rec);
	for (size_t i = 0; i < RECENT_SHAPES && recent[i]; i++) {
		if (!memcmp(&recent[i]->present, &rec->present, sizeof(rec->present)))
			return recent[i];
	}
	for (size_t i = RECENT_SHAPES - 1; i; i--)
		recent[i] = recent[i - 1];
	return recent[0] = look_up_shape(enc, out, rec);
}

static void put_literal(struct buf *out, char code, struct str bytes)
{
	buf_putc(out, code);
	put_sized(out, bytes);
}

/*
 * A stage mostly lends a value from the same address each time, which spares hashing it. Without
 * this, naming and folding samples takes 13% more CPU time, and naming calls 20%.
 */
static inline struct lent_value *lent_slot(struct binary_encoder *enc, struct str bytes)
{
	return &enc->lent[hash_u64((uintptr_t)bytes.ptr + bytes.len) % LENT_VALUES];
}

/* The code of a value that comes from where it last did, or 0. */
static inline uint64_t lent_code(struct binary_encoder *enc, struct str bytes)
{
	const struct lent_value *lent = lent_slot(enc, bytes);

	return str_eq((struct str){ lent->bytes, lent->len }, bytes) ? lent->code : 0;
}

static bool may_keep(const struct binary_encoder *enc, struct str bytes)
{
	return bytes.len <= BINARY_KEPT_MAX && enc->bytes < BYTES_ENOUGH;
}

static void put_interned(struct binary_encoder *enc, struct buf *out, struct str bytes)
{
	bool added = false;
	struct strmap_entry *entry =
		may_keep(enc, bytes) ? strmap_intern(&enc->values, bytes, &added) : NULL;

	if (!entry) {
		put_literal(out, BYTES_ONCE, bytes);
		return;
	}
	if (added) {
		put_literal(out, BYTES_KEEP, bytes);
		enc->bytes += bytes.len;
	} else {
		buf_put_varint(out, BYTES_KEPT + entry->index);
	}
	*lent_slot(enc, bytes) = (struct lent_value){ entry->key.ptr, (uint32_t)bytes.len,
						      entry->index + BYTES_KEPT };
}

/* A number is its distance from the last in the same place, with the sign in the lowest bit. */
static inline uint64_t number_code(struct encoder_slot *slot, uint64_t number)
{
	uint64_t delta = number - slot->number;

	slot->number = number;
	return delta << 1 ^ (0 - (delta >> 63));
}

static NOINLINE void put_bytes(struct binary_encoder *enc, struct buf *out,
			       const struct encoder_slot *slot, const struct record *rec)
{
	if (slot->method == AS_DELTA)
		ustack_delta_encode(&enc->window, out, rec);
	else if (slot->method == AS_LITERAL)
		put_literal(out, BYTES_ONCE, rec->values[slot->field].bytes);
	else
		put_interned(enc, out, rec->values[slot->field].bytes);
}

/* Most values are one varint, for which room is made beforehand. */
static void put_fields(struct binary_encoder *enc, struct buf *out, struct encoder_shape *shape,
		       const struct record *rec)
{
	struct encoder_slot *end = shape->slots + shape->nfields;
	size_t room = (1 + shape->nfields) * VARINT_MAX;
	char *at = buf_reserve(out, room);

	if (!at)
		return;
	at = format_varint(at, shape->number);
	for (struct encoder_slot *slot = shape->slots; slot < end; slot++) {
		const union value *value = &rec->values[slot->field];
		uint64_t code = 0;

		if (slot->method == AS_NUMBER) {
			at = format_varint(at, number_code(slot, value->u));
			continue;
		}
		if (slot->method == AS_INTERNED)
			code = lent_code(enc, value->bytes);
		if (likely(code)) {
			at = format_varint(at, code);
			continue;
		}
		buf_advance_to(out, at);
		put_bytes(enc, out, slot, rec);
		at = buf_reserve(out, room);
		if (!at)
			return;
	}
	buf_advance_to(out, at);
}

static void put_extras(struct binary_encoder *enc, struct buf *out, const struct record *rec)
{
	for (size_t i = 0; i < rec->nextras; i++) {
		buf_clear(&enc->scratch);
		text_put_extra(&enc->scratch, &rec->extras[i]);
		put_interned(enc, out, buf_str(&enc->scratch));
	}
}

struct error *binary_encode(struct binary_encoder *enc, struct buf *out, const struct record *rec)
{
	struct encoder_shape *shape;
	size_t body;

	if (unlikely(!enc->started || enc->bytes >= BYTES_ENOUGH ||
		     strmap_len(&enc->values) >= VALUES_ENOUGH ||
		     strmap_len(&enc->shapes) >= SHAPES_ENOUGH))
		start(enc, out);
	shape = shape_of(enc, out, rec);
	if (!shape)
		return error_nomem();

	body = open_frame(out, FRAME_RECORD);
	put_fields(enc, out, shape, rec);
	put_extras(enc, out, rec);
	close_frame(out, body);
	return unlikely(out->failed || enc->scratch.failed) ? error_nomem() : NULL;
}

void binary_encoder_release(struct binary_encoder *enc)
{
	strmap_release(&enc->shapes);
	strmap_release(&enc->values);
	ustack_window_release(&enc->window);
	buf_release(&enc->scratch);
}
