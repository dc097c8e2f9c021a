/*
 * A record in memory. It borrows its strings and arrays, so building one costs
 * no allocation:
 *
 *	struct record rec;
 *
 *	record_init(&rec, REC_MARK);
 *	record_set_u64(&rec, F_TIME, now);
 *	record_set_text(&rec, F_NAME, "warm");
 *	err = sink_put(sink, &rec);
 *
 * Use the accessor of the field's kind in schema.def: u64 for UINT and HEX, i64
 * for INT, str for TEXT, BLOB and LIST. An absent field reads as 0 or as empty.
 * A LIST is its items back to back, each with a NUL after it. TEXT that came
 * from a reader has a NUL after it too.
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "stream/schema.h"

union value {
	uint64_t u;
	int64_t i;
	double real;
	struct str bytes;
};

struct addrs {
	const uint64_t *at;
	size_t len;
};

/* A field that the schema does not list, such as config.KEY. */
struct extra {
	struct str key, value;
	struct str spelt; /* as it was read, escapes and all; ptr is NULL in a new one */
};

struct field_set {
	uint64_t words[(F_NONE + 63) / 64];
};

struct record {
	enum record_type type;
	struct str type_name;
	struct field_set present;
	struct extra *extras;
	size_t nextras, extras_room;
	union value values[F_NONE]; /* meaningful only where present */
};

/* The next stage of a pipeline. It may change the record, and must copy what it keeps. */
struct sink {
	struct error *(*put)(void *ctx, struct record *rec);
	void *ctx;
};

static inline struct error *sink_put(struct sink sink, struct record *rec)
{
	return sink.put(sink.ctx, rec);
}

static inline void record_init(struct record *rec, enum record_type type)
{
	memset(rec, 0, offsetof(struct record, values));
	rec->type = type;
	rec->type_name = schema_records[type].name;
}

static inline void field_set_add(struct field_set *set, enum field f)
{
	set->words[f / 64] |= UINT64_C(1) << f % 64;
}

static inline void field_set_remove(struct field_set *set, enum field f)
{
	set->words[f / 64] &= ~(UINT64_C(1) << f % 64);
}

static inline bool field_set_is_empty(const struct field_set *set)
{
	return !memcmp(set, &(struct field_set){ 0 }, sizeof(*set));
}

static inline bool record_has(const struct record *rec, enum field f)
{
	return rec->present.words[f / 64] >> f % 64 & 1;
}

static inline void record_unset(struct record *rec, enum field f)
{
	field_set_remove(&rec->present, f);
}

static inline uint64_t record_u64(const struct record *rec, enum field f)
{
	return record_has(rec, f) ? rec->values[f].u : 0;
}

static inline int64_t record_i64(const struct record *rec, enum field f)
{
	return record_has(rec, f) ? rec->values[f].i : 0;
}

static inline double record_real(const struct record *rec, enum field f)
{
	return record_has(rec, f) ? rec->values[f].real : 0;
}

static inline struct str record_str(const struct record *rec, enum field f)
{
	return record_has(rec, f) ? rec->values[f].bytes : STR("");
}

static inline struct addrs addrs_of(struct str bytes)
{
	return (struct addrs){ (const void *)bytes.ptr, bytes.len / sizeof(uint64_t) };
}

static inline struct addrs record_addrs(const struct record *rec, enum field f)
{
	return addrs_of(record_str(rec, f));
}

static inline void record_set_u64(struct record *rec, enum field f, uint64_t value)
{
	field_set_add(&rec->present, f);
	rec->values[f].u = value;
}

static inline void record_set_i64(struct record *rec, enum field f, int64_t value)
{
	record_set_u64(rec, f, (uint64_t)value);
}

/* @value is finite. */
static inline void record_set_real(struct record *rec, enum field f, double value)
{
	field_set_add(&rec->present, f);
	rec->values[f].real = value;
}

static inline void record_set_str(struct record *rec, enum field f, struct str value)
{
	field_set_add(&rec->present, f);
	rec->values[f].bytes = value;
}

/* Does nothing if @text is NULL. */
static inline void record_set_text(struct record *rec, enum field f, const char *text)
{
	if (text)
		record_set_str(rec, f, str_from(text));
}

static inline void record_set_addrs(struct record *rec, enum field f, const uint64_t *at,
				    size_t len)
{
	record_set_str(rec, f, (struct str){ (const char *)at, len * sizeof(*at) });
}

/* Gives @to the field @f of @from, if that has it. */
static inline void record_copy_field(struct record *to, const struct record *from, enum field f)
{
	if (record_has(from, f)) {
		field_set_add(&to->present, f);
		to->values[f] = from->values[f];
	}
}

/* Appends @item, which holds no NUL, to a LIST in the making. */
static inline void list_add(struct buf *list, struct str item)
{
	buf_put_str(list, item);
	buf_putc(list, '\0');
}

/* Moves the first item of the LIST @rest to @item. */
static inline bool list_next(struct str *rest, struct str *item)
{
	return rest->len && str_split(rest, '\0', item);
}

/* How many samples @rec stands for. */
static inline uint64_t sample_count(const struct record *rec)
{
	return record_has(rec, F_SAMPLES) ? record_u64(rec, F_SAMPLES) : 1;
}

/* Among the `regs` of an x86 or arm64 @sample, the one at which its `ustack` starts; or 0. */
uint64_t record_stack_pointer(const struct record *sample);

/* Appends a field outside the schema. The strings are borrowed; the array is in @arena. */
struct error *record_add_extra(struct record *rec, struct arena *arena, struct str key,
			       struct str value);

const struct extra *record_extra(const struct record *rec, struct str key);

/* A copy that owns all it points to, in one block to free(). NULL when memory runs out. */
struct record *record_dup(const struct record *rec);
