#include <inttypes.h>
#include <math.h>

#include "base/cursor.h"
#include "stream/binary.h"
#include "stream/text.h"

/* What most values are, and take_quickly() can read. */
enum shortcut { NO_SHORTCUT, AN_INTEGER, KEPT_BYTES };

struct decoder_slot {
	enum shortcut shortcut;
	enum field field; /* F_NONE unless our schema has this key, with this kind */
	enum field_kind kind;
	bool is_delta;
	uint64_t number; /* the previous value */
	struct str key;
};

struct kept_value {
	const char *bytes;
	uint32_t len;
	bool is_list;
};

struct decoder_shape {
	enum record_type type;
	struct str type_name;
	struct field_set present;
	size_t nslots;
	struct decoder_slot slots[];
};

static struct error *damaged(const char *how)
{
	return error_new("damaged binary stream: %s", how);
}

static struct str take_sized(struct cursor *c)
{
	return cursor_bytes(c, cursor_varint(c));
}

struct error *stream_check_version(uint64_t version)
{
	if (version <= STREAM_VERSION)
		return NULL;
	return error_new("this is stream version %" PRIu64 ", and only versions up to %d are known;"
			 " upgrade perfpipe (pfetch upgrade)",
			 version, STREAM_VERSION);
}

static struct error *decode_start(struct binary_decoder *dec, struct cursor *c)
{
	struct str magic = cursor_bytes(c, strlen(BINARY_MAGIC));
	uint64_t version = cursor_varint(c);

	if (c->overrun || !str_is(magic, BINARY_MAGIC))
		return error_new("not a perfpipe stream");
	TRY(stream_check_version(version));
	dec->shapes.len = dec->values.len = dec->bytes = 0;
	arena_clear(&dec->arena);
	ustack_window_release(&dec->window);
	dec->started = true;
	return NULL;
}

static size_t count_slots(struct cursor c)
{
	size_t count = 0;

	for (; cursor_left(&c); count++) {
		cursor_varint(&c);
		take_sized(&c);
	}
	return count;
}

static enum shortcut shortcut_for(const struct decoder_slot *slot)
{
	if (slot->field == F_NONE || slot->kind == KIND_REAL || slot->is_delta)
		return NO_SHORTCUT;
	return kind_is_bytes(slot->kind) ? KEPT_BYTES : AN_INTEGER;
}

static struct error *decode_slot(struct binary_decoder *dec, struct cursor *c,
				 struct decoder_shape *shape)
{
	struct decoder_slot *slot = &shape->slots[shape->nslots++];
	uint64_t kind = cursor_varint(c);

	slot->key = arena_str(&dec->arena, take_sized(c));
	if (!slot->key.ptr)
		return error_nomem();
	if (kind > KIND_DELTA || !schema_is_key(slot->key))
		return damaged("a shape has a bad field");
	slot->is_delta = kind == KIND_DELTA;
	slot->kind = slot->is_delta ? KIND_BLOB : (enum field_kind)kind;
	slot->field = schema_field(shape->type, slot->key);
	if (slot->field != F_NONE && schema_fields[slot->field].kind != slot->kind)
		slot->field = F_NONE;
	if (slot->field != F_NONE)
		field_set_add(&shape->present, slot->field);
	slot->shortcut = shortcut_for(slot);
	return NULL;
}

static struct error *decode_shape(struct binary_decoder *dec, struct cursor *c)
{
	struct str name = take_sized(c);
	size_t nslots = count_slots(*c);
	size_t size = sizeof(struct decoder_shape) + nslots * sizeof(struct decoder_slot);
	struct decoder_shape *shape;

	if (!schema_is_type_name(name) || nslots > EXTRAS_MAX + F_NONE)
		return damaged("a bad shape");
	dec->bytes += size + name.len + cursor_left(c);
	if (dec->shapes.len >= BINARY_SHAPES_MAX || dec->bytes > BINARY_TABLE_MAX)
		return damaged("more shapes than the limit");

	shape = arena_calloc(&dec->arena, 1, size);
	if (!shape)
		return error_nomem();
	shape->type = schema_type(name);
	shape->type_name = arena_str(&dec->arena, name);
	while (shape->nslots < nslots)
		TRY(decode_slot(dec, c, shape));
	return shape->type_name.ptr && vec_push(&dec->shapes, shape) ? NULL : error_nomem();
}

static bool is_list(struct str bytes)
{
	return !bytes.len || !bytes.ptr[bytes.len - 1];
}

static struct error *keep_value(struct binary_decoder *dec, struct str bytes)
{
	struct kept_value kept;

	dec->bytes += bytes.len;
	if (bytes.len > BINARY_KEPT_MAX || dec->bytes > BINARY_TABLE_MAX ||
	    dec->values.len >= BINARY_VALUES_MAX)
		return damaged("more kept values than the limit");
	kept = (struct kept_value){ arena_str(&dec->arena, bytes).ptr, (uint32_t)bytes.len,
				    is_list(bytes) };
	return kept.bytes && vec_push(&dec->values, kept) ? NULL : error_nomem();
}

static inline struct error *check_bytes(enum field_kind kind, size_t len, bool list)
{
	if (unlikely(kind == KIND_ADDRS && len % sizeof(uint64_t)))
		return damaged("a list of addresses has an odd size");
	if (unlikely(kind == KIND_ADDRS && len > ADDRS_MAX * sizeof(uint64_t)))
		return too_many_addrs();
	return unlikely(kind == KIND_LIST && !list) ? damaged("a list is not terminated") : NULL;
}

/* All but blobs are copied, to align them and to end them in NUL. */
static struct error *lend_once(struct str bytes, enum field_kind kind, struct arena *scratch,
			       struct str *out)
{
	*out = kind == KIND_BLOB ? bytes : arena_str(scratch, bytes);
	return out->ptr ? check_bytes(kind, bytes.len, is_list(bytes)) : error_nomem();
}

static inline uint64_t next_number(struct decoder_slot *slot, uint64_t code)
{
	return slot->number += code >> 1 ^ (0 - (code & 1));
}

static struct error *decode_value(struct binary_decoder *dec, struct cursor *c,
				  struct decoder_slot *slot, struct arena *scratch,
				  union value *value)
{
	const struct kept_value *kept;
	uint64_t code;

	if (unlikely(slot->is_delta))
		return ustack_delta_decode(&dec->window, c, &value->bytes) ? NULL : error_nomem();
	code = cursor_varint(c);
	if (!kind_is_bytes(slot->kind)) {
		value->u = next_number(slot, code);
		if (unlikely(slot->kind == KIND_REAL) && !isfinite(value->real))
			return damaged("a number is not finite");
		return NULL;
	}

	if (code == BYTES_ONCE)
		return lend_once(take_sized(c), slot->kind, scratch, &value->bytes);
	if (code == BYTES_KEEP) {
		code = BYTES_KEPT + dec->values.len;
		TRY(keep_value(dec, take_sized(c)));
	}
	if (unlikely(code - BYTES_KEPT >= dec->values.len))
		return damaged("a value is used before it is defined");
	kept = &dec->values.items[code - BYTES_KEPT];
	value->bytes = (struct str){ kept->bytes, kept->len };
	return check_bytes(slot->kind, kept->len, kept->is_list);
}

/* A field that we do not know, or know as another kind, goes by way of its text. */
static struct error *decode_foreign(struct binary_decoder *dec, struct cursor *c,
				    struct decoder_slot *slot, struct arena *scratch,
				    struct record *rec)
{
	union value value;

	TRY(decode_value(dec, c, slot, scratch, &value));
	buf_clear(&dec->text);
	text_put_value(&dec->text, slot->kind, &value);
	TRY(buf_error(&dec->text));
	return text_set_field(rec, slot->key, buf_str(&dec->text), scratch);
}

static NOINLINE struct error *decode_any(struct binary_decoder *dec, struct cursor *c,
					 struct decoder_slot *slot, struct arena *scratch,
					 struct record *rec)
{
	if (slot->field == F_NONE)
		return decode_foreign(dec, c, slot, scratch, rec);
	return decode_value(dec, c, slot, scratch, &rec->values[slot->field]);
}

/* False if @code is not all there is to the value, or if anything is wrong with it. */
static inline bool take_quickly(const struct binary_decoder *dec, struct decoder_slot *slot,
				uint64_t code, struct record *rec)
{
	const struct kept_value *kept;

	if (slot->shortcut == AN_INTEGER) {
		rec->values[slot->field].u = next_number(slot, code);
		return true;
	}
	if (unlikely(!slot->shortcut || code - BYTES_KEPT >= dec->values.len))
		return false;
	kept = &dec->values.items[code - BYTES_KEPT];
	rec->values[slot->field].bytes = (struct str){ kept->bytes, kept->len };
	if (slot->kind == KIND_ADDRS)
		return !(kept->len % sizeof(uint64_t));
	return slot->kind != KIND_LIST || kept->is_list;
}

static struct error *decode_record(struct binary_decoder *dec, struct str body,
				   struct arena *scratch, struct record *rec)
{
	/* No call sees this cursor, which keeps it in registers. */
	struct cursor c = cursor_on(body.ptr, body.len);
	uint64_t number = cursor_varint(&c);
	struct decoder_shape *shape;
	struct decoder_slot *end;

	if (unlikely(number >= dec->shapes.len))
		return damaged("a shape is used before it is defined");
	shape = dec->shapes.items[number];
	record_init(rec, shape->type);
	rec->type_name = shape->type_name;
	rec->present = shape->present;

	end = shape->slots + shape->nslots;
	for (struct decoder_slot *slot = shape->slots; slot < end; slot++) {
		const char *start = c.pos;

		if (unlikely(!take_quickly(dec, slot, cursor_varint(&c), rec))) {
			struct cursor again = { start, c.end, c.overrun };

			TRY(decode_any(dec, &again, slot, scratch, rec));
			c = again;
		}
	}
	return unlikely(c.overrun || cursor_left(&c)) ? damaged("a record does not fit its shape") :
							NULL;
}

struct error *binary_decode(struct binary_decoder *dec, enum frame_tag tag, struct str body,
			    struct arena *scratch, struct record *rec)
{
	struct cursor c = cursor_on(body.ptr, body.len);

	if (tag == FRAME_START)
		return decode_start(dec, &c);
	if (!dec->started)
		return damaged("its start is missing");
	return tag == FRAME_SHAPE ? decode_shape(dec, &c) : decode_record(dec, body, scratch, rec);
}

void binary_decoder_release(struct binary_decoder *dec)
{
	vec_release(&dec->shapes);
	vec_release(&dec->values);
	arena_release(&dec->arena);
	ustack_window_release(&dec->window);
	buf_release(&dec->text);
}
