/* The schema of schema.def, as enums and tables. */
#pragma once

#include "base/str.h"

enum { STREAM_VERSION = 1 };

/* Limits, the same for both encodings. */
#define RECORD_MAX (64 * MIB)
#define ADDRS_MAX (1 << 20) /* in one field */
enum { EXTRAS_MAX = 1024 };

/* The binary encoding stores these values. */
enum field_kind {
	KIND_UINT = 0,
	KIND_INT = 1,
	KIND_HEX = 2,
	KIND_REAL = 3,
	KIND_TEXT = 4,
	KIND_BLOB = 5,
	KIND_ADDRS = 6,
	KIND_LIST = 7,
	KIND_SPELT = 8, /* a field outside the schema, as text spells it */
};

enum field {
#define FIELD(id, key, kind) id,
#include "stream/schema.def"
	F_NONE
};

enum record_type {
#define RECORD(id, name, ...) id,
#include "stream/schema.def"
	REC_UNKNOWN
};

struct field_info {
	struct str key;
	enum field_kind kind;
	char prefix[16]; /* "\tKEY=", padded so that one move copies it */
};

struct record_info {
	struct str name;
	const uint8_t *fields; /* in order */
	size_t nfields;
};

extern const struct field_info schema_fields[F_NONE];
extern const struct record_info schema_records[REC_UNKNOWN + 1];

enum record_type schema_type(struct str name);

/* The field of @type that is called @key, or F_NONE. */
enum field schema_field(enum record_type type, struct str key);

/* May @name be a record's type or a field's key? */
bool schema_is_type_name(struct str name);
bool schema_is_key(struct str key);

static inline bool kind_is_bytes(enum field_kind kind)
{
	return kind >= KIND_TEXT;
}
