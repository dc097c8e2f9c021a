/* The public API: records, by the keys of their fields. */
#include "base/escape.h"
#include "base/number.h"
#include "stream/public.h"
#include "stream/text.h"

struct own_record {
	struct pp_record public;
	struct record rec;
	char type[];
};

struct pp_error *pp_record_new(const char *type, struct pp_record **out)
{
	struct str name = str_from(type);
	struct own_record *own;

	if (!schema_is_type_name(name))
		return publish(error_new("'%s' cannot be the type of a record", name.ptr));
	own = calloc(1, sizeof(*own) + name.len + 1);
	if (!own)
		return publish(error_nomem());
	record_init(&own->rec, schema_type(name));
	own->rec.type_name = (struct str){ memcpy(own->type, name.ptr, name.len), name.len };
	own->public.rec = &own->rec;
	*out = &own->public;
	return NULL;
}

void pp_record_free(struct pp_record *rec)
{
	if (rec)
		arena_release(&rec->arena);
	free(rec);
}

const char *pp_record_type(const struct pp_record *rec)
{
	return rec->rec->type_name.ptr;
}

const char *pp_record_key(const struct pp_record *public, size_t index)
{
	const struct record *rec = public->rec;
	const struct record_info *info = &schema_records[rec->type];

	for (size_t i = 0; i < info->nfields; i++)
		if (record_has(rec, info->fields[i]) && !index--)
			return schema_fields[info->fields[i]].key.ptr;
	return index < rec->nextras ? rec->extras[index].key.ptr : NULL;
}

struct found {
	bool present;
	enum field_kind kind; /* KIND_SPELT if it is outside the schema, and so may be anything */
	union value value;
};

static struct found find(const struct pp_record *public, const char *key)
{
	const struct record *rec = public->rec;
	enum field f = schema_field(rec->type, str_from(key));
	const struct extra *extra = f == F_NONE ? record_extra(rec, str_from(key)) : NULL;

	if (extra)
		return (struct found){ true, KIND_SPELT, { .bytes = extra->value } };
	if (f != F_NONE && record_has(rec, f))
		return (struct found){ true, schema_fields[f].kind, rec->values[f] };
	return (struct found){ .kind = KIND_TEXT };
}

bool pp_record_u64(const struct pp_record *rec, const char *key, uint64_t *value)
{
	struct found f = find(rec, key);

	if (f.kind == KIND_SPELT)
		return parse_u64(f.value.bytes, value);
	if (f.kind >= KIND_REAL || (f.kind == KIND_INT && f.value.i < 0))
		return false;
	*value = f.value.u;
	return true;
}

bool pp_record_i64(const struct pp_record *rec, const char *key, int64_t *value)
{
	struct found f = find(rec, key);

	if (f.kind == KIND_SPELT)
		return parse_i64(f.value.bytes, value);
	if (f.kind >= KIND_REAL || (f.kind != KIND_INT && f.value.i < 0))
		return false;
	*value = f.value.i;
	return true;
}

bool pp_record_real(const struct pp_record *rec, const char *key, double *value)
{
	struct found f = find(rec, key);

	if (kind_is_bytes(f.kind))
		return f.kind == KIND_SPELT && parse_real(f.value.bytes, value);
	if (f.kind == KIND_REAL)
		*value = f.value.real;
	else
		*value = f.kind == KIND_INT ? (double)f.value.i : (double)f.value.u;
	return true;
}

const char *pp_record_bytes(const struct pp_record *rec, const char *key, size_t *len)
{
	struct found f = find(rec, key);

	if (!f.present || (f.kind != KIND_TEXT && f.kind != KIND_BLOB && f.kind != KIND_SPELT))
		return NULL;
	if (len)
		*len = f.value.bytes.len;
	return f.value.bytes.ptr;
}

const uint64_t *pp_record_addresses(const struct pp_record *rec, const char *key, size_t *count)
{
	struct found f = find(rec, key);
	struct addrs addrs = f.kind == KIND_ADDRS ? addrs_of(f.value.bytes) : (struct addrs){ 0 };

	*count = addrs.len;
	return addrs.at;
}

const char *pp_record_item(const struct pp_record *rec, const char *key, const char *previous)
{
	struct found f = find(rec, key);
	const char *item;

	if (f.kind != KIND_LIST)
		return NULL;
	item = previous ? previous + strlen(previous) + 1 : f.value.bytes.ptr;
	return item < f.value.bytes.ptr + f.value.bytes.len ? item : NULL;
}

void pp_record_unset(struct pp_record *public, const char *key)
{
	struct record *rec = public->rec;
	enum field f = schema_field(rec->type, str_from(key));
	size_t kept = 0;

	if (f != F_NONE)
		record_unset(rec, f);
	for (size_t i = 0; i < rec->nextras; i++)
		if (!str_is(rec->extras[i].key, key))
			rec->extras[kept++] = rec->extras[i];
	rec->nextras = kept;
}

struct pp_error *pp_record_set(struct pp_record *rec, const char *key, const char *spelling)
{
	struct str own_key = arena_str(&rec->arena, str_from(key));
	struct error *err;

	if (!own_key.ptr)
		return publish(error_nomem());
	pp_record_unset(rec, key);
	err = text_set_field(rec->rec, own_key, str_from(spelling), &rec->arena);
	if (err)
		pp_record_unset(rec, key);
	return publish(err);
}

struct pp_error *pp_record_set_text(struct pp_record *rec, const char *key, const char *text)
{
	struct buf spelling = { 0 };
	struct pp_error *err;

	escape_value(&spelling, str_from(text));
	err = spelling.failed ? publish(error_nomem()) :
				pp_record_set(rec, key, buf_cstr(&spelling));
	buf_release(&spelling);
	return err;
}

struct pp_error *pp_record_set_u64(struct pp_record *rec, const char *key, uint64_t value)
{
	char digits[NUMBER_MAX + 1];

	*format_u64(digits, value) = '\0';
	return pp_record_set(rec, key, digits);
}
