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
	typedef int8_t bytes16 __attribute__((vector_size(16)));
	char *at = buf_reserve(out, list.len + sizeof(bytes16));
	size_t done = 0;

	while (at && done < list.len) {
		bytes16 v = { 0 }, bad;
		uint64_t halves[2];

		if (likely(list.len - done >= sizeof(v)))
			memcpy(&v, list.ptr + done, sizeof(v));
		else
			memcpy(&v, list.ptr + done, list.len - done);
		bad = ((v < ' ') & (v != 0)) | (v == 0x7f) | (v == '\\') | (v == ';');
		memcpy(halves, &bad, sizeof(bad));
		if (halves[0] | halves[1])
			break;
		v |= (v == 0) & ';';
		memcpy(at + done, &v, sizeof(v));
		done = MIN(done + sizeof(v), list.len);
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

static void put_key(struct buf *out, struct str key)
{
	char *at = buf_reserve(out, key.len + 2);

	if (!at)
		return;
	*at++ = '\t';
	at = mempcpy(at, key.ptr, key.len);
	*at++ = '=';
	buf_advance_to(out, at);
}

struct error *text_encode(struct buf *out, const struct record *rec)
{
	const struct record_info *info = &schema_records[rec->type];

	buf_put_str(out, rec->type_name);
	for (size_t i = 0; i < info->nfields; i++) {
		enum field f = info->fields[i];

		if (!record_has(rec, f))
			continue;
		put_key(out, schema_fields[f].key);
		text_put_value(out, schema_fields[f].kind, &rec->values[f]);
	}
	for (size_t i = 0; i < rec->nextras; i++) {
		put_key(out, rec->extras[i].key);
		text_put_extra(out, &rec->extras[i]);
	}
	buf_putc(out, '\n');
	return buf_error(out);
}
