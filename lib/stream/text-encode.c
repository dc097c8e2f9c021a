#include "base/base64.h"
#include "base/escape.h"
#include "base/number.h"
#include "stream/text.h"

enum { SHORT_VALUE_MAX = 2 * sizeof(bytes16), MOMENT_MASK = (1 << MOMENT_FIELDS) - 1 };

_Static_assert(SHORT_VALUE_MAX >= (size_t)NUMBER_MAX, "numbers are short values");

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
	while (list.len && str_split(&list, '\0', &item)) {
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

static inline bool is_plain16(bytes16 v)
{
	return !any_of16((v < ' ') | (v == '\\') | (v == 0x7f));
}

/*
 * Copies a name that is too short for a loop to pay, if it needs no escape. Without this, naming
 * samples or calls as text takes 12% to 15% longer.
 */
static inline bool copy_short_text(char *to, struct str s)
{
	size_t second = s.len / 8 * 4, last = s.len - 4;
	quarters4 v;

	if (s.len >= sizeof(bytes16) && s.len <= SHORT_VALUE_MAX) {
		bytes16 head = load16(s.ptr), tail = load16(s.ptr + s.len - sizeof(tail));

		store16(to, head);
		store16(to + s.len - sizeof(tail), tail);
		return is_plain16(head) && is_plain16(tail);
	}
	if (s.len < 4 || s.len > SHORT_VALUE_MAX)
		return false;

	/* These overlap, and between them cover any length from 4 to 15. */
	v = (quarters4){ load4(s.ptr), load4(s.ptr + second), load4(s.ptr + last - second),
			 load4(s.ptr + last) };
	store4(to, v[0]);
	store4(to + second, v[1]);
	store4(to + last - second, v[2]);
	store4(to + last, v[3]);
	return is_plain16((bytes16)v);
}

/* Writes the common values, which fit SHORT_VALUE_MAX, and returns their end; or else NULL. */
static inline char *format_short(char *at, enum field_kind kind, const union value *value)
{
	if (kind == KIND_UINT || (kind == KIND_INT && value->i >= 0))
		return format_u64(at, value->u);
	if (kind == KIND_HEX)
		return format_hex(at, value->u);
	return kind == KIND_TEXT && copy_short_text(at, value->bytes) ? at + value->bytes.len :
									NULL;
}

static inline char *format_key(char *at, const struct field_info *field)
{
	memcpy(at, field->prefix, sizeof(field->prefix));
	return at + field->key.len + strlen("\t=");
}

static inline bool is_same_moment(const struct text_moment *m, const struct record *rec)
{
	return m->present == (rec->present.words[0] & MOMENT_MASK) &&
	       m->values[F_TIME] == record_u64(rec, F_TIME) &&
	       m->values[F_CPU] == record_u64(rec, F_CPU) &&
	       m->values[F_PID] == record_u64(rec, F_PID) &&
	       m->values[F_TID] == record_u64(rec, F_TID);
}

static void spell_moment(struct text_moment *m, const struct record *rec)
{
	char *at = m->text;

	m->present = rec->present.words[0] & MOMENT_MASK;
	for (enum field f = 0; f < (enum field)MOMENT_FIELDS; f++) {
		m->values[f] = record_u64(rec, f);
		if (!record_has(rec, f))
			continue;
		at = format_key(at, &schema_fields[f]);
		at = f == F_TIME ? format_u64(at, m->values[f]) : format_i64(at, rec->values[f].i);
	}
	m->len = (size_t)(at - m->text);
}

static inline bool starts_with_moment(const struct record_info *info)
{
	static const uint8_t moment[MOMENT_FIELDS] = { F_TIME, F_CPU, F_PID, F_TID };

	return info->nfields >= MOMENT_FIELDS && !memcmp(info->fields, moment, sizeof(moment));
}

static void put_fields(struct text_moment *moment, struct buf *out, const struct record *rec)
{
	const struct record_info *info = &schema_records[rec->type];
	const size_t room = info->nfields * (sizeof(schema_fields->prefix) + SHORT_VALUE_MAX);
	char *at = buf_reserve(out, sizeof(moment->text) + room), *end;
	size_t i = 0;

	if (at && starts_with_moment(info)) {
		if (!is_same_moment(moment, rec))
			spell_moment(moment, rec);
		memcpy(at, moment->text, sizeof(moment->text));
		at += moment->len;
		i = MOMENT_FIELDS;
	}
	for (; at && i < info->nfields; i++) {
		enum field f = info->fields[i];
		const struct field_info *field = &schema_fields[f];

		if (!record_has(rec, f))
			continue;
		at = format_key(at, field);
		end = format_short(at, field->kind, &rec->values[f]);
		if (unlikely(!end)) {
			buf_advance_to(out, at);
			text_put_value(out, field->kind, &rec->values[f]);
			end = buf_reserve(out, room);
		}
		at = end;
	}
	if (at)
		buf_advance_to(out, at);
}

struct error *text_encode_after(struct text_moment *last, struct buf *out, const struct record *rec)
{
	buf_put_str(out, rec->type_name);
	put_fields(last, out, rec);
	for (size_t i = 0; i < rec->nextras; i++) {
		buf_putc(out, '\t');
		buf_put_str(out, rec->extras[i].key);
		buf_putc(out, '=');
		text_put_extra(out, &rec->extras[i]);
	}
	buf_putc(out, '\n');
	return buf_error(out);
}
