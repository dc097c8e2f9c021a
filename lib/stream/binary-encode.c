#include "base/hash.h"
#include "stream/binary.h"
#include "stream/text.h"

/* When to start afresh: well within a reader's limits, and kind to its caches. */
enum { SHAPES_ENOUGH = 1024, VALUES_ENOUGH = 1 << 17 };
#define BYTES_ENOUGH (8 * MIB)

struct encoder_slot {
	enum field field;
	enum field_kind kind;
	uint64_t number; /* the previous value */
};

struct encoder_shape {
	struct field_set present;
	uint32_t number;
	size_t nfields; /* from the schema, each with a slot */
	bool has_extras;
	struct encoder_slot slots[];
};

/* Returns where the body starts, after one byte for a length that is yet unknown. */
static inline size_t open_frame(struct buf *out, enum frame_tag tag)
{
	buf_add(out, (const uint8_t[]){ (uint8_t)tag, 0 }, 2);
	return out->len;
}

static inline void close_frame(struct buf *out, size_t body)
{
	size_t len = out->len - body, more;
	char varint[VARINT_MAX];

	if (unlikely(!buf_reserve(out, VARINT_MAX) || out->failed))
		return;
	more = (size_t)(format_varint(varint, len) - varint) - 1;
	out->data[body - 1] = varint[0];
	if (more) {
		memmove(out->data + body + more, out->data + body, len);
		memcpy(out->data + body, varint + 1, more);
		out->len += more;
	}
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

	table_clear(&enc->shapes);
	table_clear(&enc->values);
	memset(enc->recent, 0, sizeof(enc->recent));
	memset(enc->lent, 0, sizeof(enc->lent));
	enc->bytes = 0;
	enc->started = true;
}

/* The body of the shape frame for @rec. It also serves as the shape's key. */
static void describe_shape(struct buf *out, const struct record *rec)
{
	const struct record_info *info = &schema_records[rec->type];

	put_sized(out, rec->type_name);
	for (size_t i = 0; i < info->nfields; i++) {
		if (!record_has(rec, info->fields[i]))
			continue;
		buf_put_varint(out, schema_fields[info->fields[i]].kind);
		put_sized(out, schema_fields[info->fields[i]].key);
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
				(struct encoder_slot){ .field = f, .kind = schema_fields[f].kind };
	}
	shape->has_extras = rec->nextras;
	enc->bytes += size;
	return shape;
}

/* Finds the shape of @rec, and writes its frame if it is new. */
static struct encoder_shape *shape_of(struct binary_encoder *enc, struct buf *out,
				      const struct record *rec)
{
	struct encoder_shape *shape = enc->recent[rec->type];
	struct table_entry *entry;

	if (likely(shape && !rec->nextras && rec->type != REC_UNKNOWN && !shape->has_extras &&
		   !memcmp(&shape->present, &rec->present, sizeof(rec->present))))
		return shape;

	buf_clear(&enc->scratch);
	describe_shape(&enc->scratch, rec);
	entry = table_intern(&enc->shapes, buf_str(&enc->scratch), NULL);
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
	return enc->recent[rec->type] = entry->ptr;
}

static void put_literal(struct buf *out, char code, struct str bytes)
{
	buf_putc(out, code);
	put_sized(out, bytes);
}

static void put_looked_up(struct binary_encoder *enc, struct buf *out, struct lent_value *lent,
			  struct str bytes)
{
	bool fits = bytes.len <= BINARY_KEPT_MAX && enc->bytes < BYTES_ENOUGH, added = false;
	const struct table_entry *entry = fits ? table_intern(&enc->values, bytes, &added) : NULL;

	if (!entry) {
		put_literal(out, BYTES_ONCE, bytes);
		return;
	}
	*lent = (struct lent_value){ entry->key.ptr, (uint32_t)bytes.len, entry->index };
	if (added) {
		put_literal(out, BYTES_KEEP, bytes);
		enc->bytes += bytes.len;
	} else {
		buf_put_varint(out, BYTES_KEPT + (uint64_t)entry->index);
	}
}

/* A stage mostly lends a value from the same address each time, which spares hashing it. */
static inline void put_interned(struct binary_encoder *enc, struct buf *out, struct str bytes)
{
	struct lent_value *lent =
		&enc->lent[hash_u64((uintptr_t)bytes.ptr + bytes.len) % LENT_VALUES];

	if (likely(lent->bytes && str_eq((struct str){ lent->bytes, lent->len }, bytes)))
		buf_put_varint(out, BYTES_KEPT + (uint64_t)lent->index);
	else
		put_looked_up(enc, out, lent, bytes);
}

/* A number is its distance from the last in the same place, with the sign in the lowest bit. */
static void put_number(struct buf *out, struct encoder_slot *slot, uint64_t number)
{
	uint64_t delta = number - slot->number;

	slot->number = number;
	buf_put_varint(out, delta << 1 ^ (0 - (delta >> 63)));
}

static void put_values(struct binary_encoder *enc, struct buf *out, struct encoder_shape *shape,
		       const struct record *rec)
{
	struct encoder_slot *end = shape->slots + shape->nfields;

	for (struct encoder_slot *slot = shape->slots; slot < end; slot++) {
		const union value *value = &rec->values[slot->field];

		if (!kind_is_bytes(slot->kind))
			put_number(out, slot, value->u);
		else if (slot->kind == KIND_BLOB || slot->field == F_REGS) /* these never repeat */
			put_literal(out, BYTES_ONCE, value->bytes);
		else
			put_interned(enc, out, value->bytes);
	}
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
		     table_len(&enc->values) >= VALUES_ENOUGH ||
		     table_len(&enc->shapes) >= SHAPES_ENOUGH))
		start(enc, out);
	shape = shape_of(enc, out, rec);
	if (!shape)
		return error_nomem();

	body = open_frame(out, FRAME_RECORD);
	buf_put_varint(out, shape->number);
	put_values(enc, out, shape, rec);
	close_frame(out, body);
	return unlikely(out->failed || enc->scratch.failed) ? error_nomem() : NULL;
}

void binary_encoder_release(struct binary_encoder *enc)
{
	table_release(&enc->shapes);
	table_release(&enc->values);
	buf_release(&enc->scratch);
}
