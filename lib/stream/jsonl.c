#include "stream/jsonl.h"

#include "base/escape.h"
#include "stream/text.h"

/* Addresses are strings, since many readers of JSON keep only 53 bits of a number. */
static void put_quoted(struct buf *out, enum field_kind kind, union value value)
{
	buf_putc(out, '"');
	text_put_value(out, kind, &value);
	buf_putc(out, '"');
}

static void put_addrs(struct buf *out, struct addrs addrs)
{
	buf_putc(out, '[');
	for (size_t i = 0; i < addrs.len; i++) {
		if (i)
			buf_putc(out, ',');
		put_quoted(out, KIND_HEX, (union value){ .u = addrs.at[i] });
	}
	buf_putc(out, ']');
}

static void put_list(struct buf *out, struct str list)
{
	struct str item;

	buf_putc(out, '[');
	while (list_next(&list, &item)) {
		escape_json(out, item);
		if (list.len)
			buf_putc(out, ',');
	}
	buf_putc(out, ']');
}

static void put_value(struct buf *out, enum field_kind kind, const union value *value)
{
	if (kind == KIND_TEXT)
		escape_json(out, value->bytes);
	else if (kind == KIND_LIST)
		put_list(out, value->bytes);
	else if (kind == KIND_ADDRS)
		put_addrs(out, addrs_of(value->bytes));
	else if (kind == KIND_HEX || kind == KIND_BLOB)
		put_quoted(out, kind, *value);
	else
		text_put_value(out, kind, value);
}

static void put_key(struct buf *out, struct str key)
{
	buf_putc(out, ',');
	escape_json(out, key);
	buf_putc(out, ':');
}

struct error *jsonl_encode(struct buf *out, const struct record *rec)
{
	const struct record_info *info = &schema_records[rec->type];

	buf_puts(out, "{\"record\":");
	escape_json(out, rec->type_name);
	for (size_t i = 0; i < info->nfields; i++) {
		enum field f = info->fields[i];

		if (!record_has(rec, f))
			continue;
		put_key(out, schema_fields[f].key);
		put_value(out, schema_fields[f].kind, &rec->values[f]);
	}
	for (size_t i = 0; i < rec->nextras; i++) {
		put_key(out, rec->extras[i].key);
		escape_json(out, rec->extras[i].value);
	}
	buf_puts(out, "}\n");
	return buf_error(out);
}
