#include "base/base64.h"
#include "base/escape.h"
#include "base/number.h"
#include "stream/text.h"

static void put_addrs(struct buf *out, struct addrs addrs)
{
	char *at = addrs.len ? buf_reserve(out, addrs.len * NUMBER_MAX) : NULL;

	if (!at)
		return;
	for (size_t i = 0; i < addrs.len; i++) {
		at = format_hex(at, addrs.at[i]);
		*at++ = ';';
	}
	buf_advance_to(out, at - 1);
}

/* Copies whole blocks while they need no escape, turning each NUL into a semicolon. */
static struct str put_plain_items(struct buf *out, struct str list)
{
	char *at = list.len >= sizeof(bytes16) ? buf_reserve(out, list.len) : NULL;
	size_t done = 0;

	while (at && done < list.len) {
		size_t i = MIN(done, list.len - sizeof(bytes16)); /* the last block overlaps */
		bytes16 v = load16(list.ptr + i);

		v |= (v == ';') | (v == '\\') | (v == 0x7f); /* now negative */
		v |= (v == 0) & ';';
		if (any_of16(v < ' '))
			break;
		store16(at + i, v);
		done = i + sizeof(v);
	}
	out->len += done;
	return str_skip(list, done);
}

static void put_list(struct buf *out, struct str list)
{
	struct str item;

	if (!list.len)
		return;
	list.len--; /* n items have n - 1 separators */
	list = put_plain_items(out, list);
	while (str_split(&list, '\0', &item)) {
		escape_item(out, item);
		if (list.ptr)
			buf_putc(out, ';');
	}
}

void text_put_value(struct buf *out, enum field_kind kind, const union value *value)
{
	switch (kind) {
	case KIND_UINT:
		buf_put_u64(out, value->u);
		break;
	case KIND_INT:
		buf_put_i64(out, value->i);
		break;
	case KIND_HEX:
		buf_put_hex(out, value->u);
		break;
	case KIND_REAL:
		buf_put_real(out, value->real);
		break;
	case KIND_TEXT:
		escape_value(out, value->bytes);
		break;
	case KIND_BLOB:
		base64_encode(out, value->bytes);
		break;
	case KIND_ADDRS:
		put_addrs(out, addrs_of(value->bytes));
		break;
	case KIND_LIST:
		put_list(out, value->bytes);
		break;
	case KIND_SPELT:
		buf_put_str(out, value->bytes);
		break;
	}
}

void text_put_extra(struct buf *out, const struct extra *extra)
{
	if (extra->spelt.ptr)
		buf_put_str(out, extra->spelt);
	else
		escape_value(out, extra->value);
}

bool text_put_field(struct buf *out, const struct record *rec, struct str key)
{
	enum field f = schema_field(rec->type, key);
	const struct extra *extra;

	if (f != F_NONE && record_has(rec, f)) {
		text_put_value(out, schema_fields[f].kind, &rec->values[f]);
		return true;
	}
	extra = record_extra(rec, key);
	if (extra)
		text_put_extra(out, extra);
	return extra;
}

static void put_field(struct buf *out, enum field f, const union value *value)
{
	const struct field_info *field = &schema_fields[f];
	char *at = buf_reserve(out, sizeof(field->prefix) + NUMBER_MAX);

	if (unlikely(!at))
		return;
	memcpy(at, field->prefix, sizeof(field->prefix));
	at += field->key.len + strlen("\t=");
	if (field->kind == KIND_UINT || (field->kind == KIND_INT && value->i >= 0)) {
		buf_advance_to(out, format_u64(at, value->u));
	} else {
		buf_advance_to(out, at);
		text_put_value(out, field->kind, value);
	}
}

struct error *text_encode(struct buf *out, const struct record *rec)
{
	const struct record_info *info = &schema_records[rec->type];

	buf_put_str(out, rec->type_name);
	for (size_t i = 0, count = info->nfields; i < count; i++)
		if (record_has(rec, info->fields[i]))
			put_field(out, info->fields[i], &rec->values[info->fields[i]]);
	for (size_t i = 0; i < rec->nextras; i++) {
		buf_putc(out, '\t');
		buf_put_str(out, rec->extras[i].key);
		buf_putc(out, '=');
		text_put_extra(out, &rec->extras[i]);
	}
	buf_putc(out, '\n');
	return buf_error(out);
}
