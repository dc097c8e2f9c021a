#include "stream/schema.h"

#include "base/utf8.h"

_Static_assert(F_NONE <= UINT8_MAX, "struct record_info keeps fields in bytes");

const struct field_info schema_fields[F_NONE] = {
#define FIELD(id, key, kind) [id] = { { key, sizeof(key) - 1 }, kind, "\t" key "=" },
#include "stream/schema.def"
};

const struct record_info schema_records[REC_UNKNOWN + 1] = {
#define RECORD(id, name, ...)                      \
	[id] = { { name, sizeof(name) - 1 },       \
		 (const uint8_t[]){ __VA_ARGS__ }, \
		 sizeof((const uint8_t[]){ __VA_ARGS__ }) },
#include "stream/schema.def"
};

/* With the names as constants, the compiler makes a few compares of this. */
enum record_type schema_type(struct str name)
{
#define RECORD(id, text, ...)        \
	if (str_eq(name, STR(text))) \
		return id;
#include "stream/schema.def"
	return REC_UNKNOWN;
}

enum field schema_field(enum record_type type, struct str key)
{
	const struct record_info *info = &schema_records[type];

	for (size_t i = 0; i < info->nfields; i++)
		if (str_eq(schema_fields[info->fields[i]].key, key))
			return info->fields[i];
	return F_NONE;
}

bool schema_is_type_name(struct str name)
{
	for (size_t i = 0; i < name.len; i++) {
		char c = name.ptr[i];
		bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';

		if (!letter && !(i && ((c >= '0' && c <= '9') || c == '.' || c == '_' || c == '-')))
			return false;
	}
	return name.len > 0;
}

bool schema_is_key(struct str key)
{
	if (!key.len)
		return false;
	while (key.len) {
		uint32_t code;
		size_t len = utf8_decode(key, &code);

		if (!len || utf8_is_control(code) || code == '=')
			return false;
		key = str_skip(key, len);
	}
	return true;
}
