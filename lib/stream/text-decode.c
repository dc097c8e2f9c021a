/* Values never grow when they are decoded, so most are decoded where they stand. */
#include "base/base64.h"
#include "base/escape.h"
#include "base/number.h"
#include "base/utf8.h"
#include "stream/text.h"

enum { QUOTE_MAX = 40 };

static struct error *bad_value(struct str key, struct str text, const char *wanted)
{
	struct str quote = utf8_prefix(text, QUOTE_MAX);

	return error_new("%.*s: '%.*s%s' is not %s", STR_ARG(key), STR_ARG(quote),
			 quote.len < text.len ? "..." : "", wanted);
}

static struct error *bad_escape(struct str key)
{
	return error_new("%.*s: unknown escape; write a backslash as \\\\", STR_ARG(key));
}

static bool decode_text(char *text, size_t len, struct str *out)
{
	if (memchr(text, '\\', len) && !unescape_value((struct str){ text, len }, text, &len))
		return false;
	text[len] = '\0';
	*out = (struct str){ text, len };
	return true;
}

static void replace_semicolons(char *text, size_t len)
{
	size_t i = 0;

	for (; i + sizeof(bytes16) <= len; i += sizeof(bytes16))
		store16(text + i, load16(text + i) & (load16(text + i) != ';'));
	for (; i < len; i++)
		if (text[i] == ';')
			text[i] = '\0';
}

static struct error *decode_list(struct str key, char *text, size_t len, struct str *out)
{
	struct str rest = { text, len }, item;
	char *at = text;

	if (!memchr(text, '\\', len) && !memchr(text, '\0', len)) {
		replace_semicolons(text, len);
		text[len] = '\0';
		*out = (struct str){ text, len ? len + 1 : 0 };
		return NULL;
	}
	while (str_split(&rest, ';', &item)) {
		if (!unescape_value(item, at, &len))
			return bad_escape(key);
		if (memchr(at, '\0', len))
			return error_new("%.*s: an item of a list cannot hold a NUL", STR_ARG(key));
		at[len] = '\0';
		at += len + 1;
	}
	*out = str_span(text, at);
	return NULL;
}

/* Takes "0xHEX;" off the front, as a tool writes it, where there is room to look ahead. */
static bool take_address(struct str *text, uint64_t *addr)
{
	size_t len;

	if (text->len <= strlen("0x") + sizeof(bytes16) || !str_starts(*text, "0x"))
		return false;
	len = scan_hex16(text->ptr + strlen("0x"), addr);
	if (!len || text->ptr[strlen("0x") + len] != ';')
		return false;
	*text = str_skip(*text, strlen("0x;") + len);
	return true;
}

static struct error *decode_addrs(struct str key, struct str text, struct arena *scratch,
				  struct str *out)
{
	uint64_t *addrs = arena_alloc(scratch, (text.len / 2 + 1) * sizeof(*addrs));
	struct str item;
	size_t len = 0;

	if (!addrs)
		return error_nomem();
	for (bool more = text.len; more; more = text.ptr, len++) {
		if (take_address(&text, &addrs[len]))
			continue;
		if (str_split(&text, ';', &item) && !parse_u64(str_trim(item), &addrs[len]))
			return bad_value(key, item, "an address");
	}
	*out = (struct str){ (const char *)addrs, len * sizeof(*addrs) };
	return NULL;
}

static struct error *decode_field(struct record *rec, enum field f, char *text, size_t len,
				  struct arena *scratch)
{
	struct str key = schema_fields[f].key, s = { text, len };
	union value *v = &rec->values[f];

	if (unlikely(record_has(rec, f)))
		return error_new("%.*s is given twice", STR_ARG(key));
	field_set_add(&rec->present, f);

	switch (schema_fields[f].kind) {
	case KIND_UINT:
	case KIND_HEX:
		if (likely(parse_u64(s, &v->u)) || parse_u64(str_trim(s), &v->u))
			return NULL;
		return bad_value(key, s, "a whole number from 0 to 2^64-1");
	case KIND_INT:
		if (likely(parse_i64(s, &v->i)) || parse_i64(str_trim(s), &v->i))
			return NULL;
		return bad_value(key, s, "a whole number");
	case KIND_REAL:
		return parse_real(str_trim(s), &v->real) ? NULL : bad_value(key, s, "a number");
	case KIND_BLOB:
		v->bytes.ptr = text;
		if (base64_decode(str_trim(s), text, &v->bytes.len))
			return NULL;
		return error_new("%.*s is not base64", STR_ARG(key));
	case KIND_ADDRS:
		return decode_addrs(key, s, scratch, &v->bytes);
	case KIND_LIST:
		return decode_list(key, text, len, &v->bytes);
	default:
		return decode_text(text, len, &v->bytes) ? NULL : bad_escape(key);
	}
}

/* We cannot know if an unknown field is a list, so its spelling is kept beside its value. */
static struct error *decode_extra(struct record *rec, struct str key, char *text, size_t len,
				  struct arena *scratch)
{
	struct str spelt = { text, len }, value = spelt;

	text[len] = '\0';
	if (plain_prefix(spelt, '\0') < len) {
		struct buf safe = { 0 };

		escape_terminal(&safe, spelt);
		spelt = arena_str(scratch, buf_str(&safe));
		if (safe.failed)
			spelt.ptr = NULL;
		buf_release(&safe);
		if (!spelt.ptr)
			return error_nomem();
		if (!decode_text(text, len, &value))
			return bad_escape(key);
	}
	TRY(record_add_extra(rec, scratch, key, value));
	rec->extras[rec->nextras - 1].spelt = spelt;
	return NULL;
}

static struct error *decode_named(struct record *rec, struct str key, char *text, size_t len,
				  struct arena *scratch)
{
	enum field f = schema_field(rec->type, key);

	if (f == F_NONE)
		return decode_extra(rec, key, text, len, scratch);
	return decode_field(rec, f, text, len, scratch);
}

struct error *text_set_field(struct record *rec, struct str key, struct str text,
			     struct arena *scratch)
{
	char *copy = arena_copy(scratch, text.ptr, text.len);

	return copy ? decode_named(rec, key, copy, text.len, scratch) : error_nomem();
}

/* Is "KEY=" at @at? The first letter mostly tells. */
static inline bool starts_with_key(const char *at, const struct field_info *field)
{
	const bytes16 tab = { -1 }; /* which may have become a NUL */

	return *at == field->prefix[1] &&
	       first_of16((load16(at - 1) != load16(field->prefix)) & ~tab) > field->key.len + 1;
}

/* Tools write fields in order, so the search goes on from *@next. */
static inline enum field expected_field(const uint8_t **next, const uint8_t *last, const char *at)
{
	for (const uint8_t *f = *next; f < last; f++) {
		if (starts_with_key(at, &schema_fields[*f])) {
			*next = f + 1;
			return *f;
		}
	}
	return F_NONE;
}

/* Up to 18 digits, which fit any kind. Returns how many there are. */
static inline size_t scan_decimal(const char *at, uint64_t *value)
{
	static const uint32_t scales[] = { 1,	   10,	    100,      1000,	10000,
					   100000, 1000000, 10000000, 100000000 };
	size_t len = scan_decimal8(at, value);

	for (size_t more = len; more == 8 && at[len] != '\t' && len <= 16; len += more) {
		uint64_t rest;

		more = scan_decimal8(at + len, &rest);
		*value = *value * scales[more] + rest;
	}
	return len <= 18 ? len : 0;
}

/* Takes a whole number as a tool writes it, and returns the tab after it; or else NULL. */
static inline char *take_number(struct record *rec, enum field f, char *at)
{
	enum field_kind kind = schema_fields[f].kind;
	size_t len = 0;

	if (unlikely(record_has(rec, f)))
		return NULL;
	if (kind == KIND_UINT || kind == KIND_INT) {
		len = scan_decimal(at, &rec->values[f].u);
	} else if (kind == KIND_HEX && at[0] == '0' && at[1] == 'x') {
		at += strlen("0x");
		len = scan_hex16(at, &rec->values[f].u);
	}
	if (!len || at[len] != '\t')
		return NULL;
	field_set_add(&rec->present, f);
	return at + len;
}

static struct error *decode_pair(struct record *rec, char *at, char *end, struct arena *scratch)
{
	char *equals = memchr(at, '=', (size_t)(end - at));

	if (!equals)
		return bad_value(rec->type_name, str_span(at, end),
				 "a field of the form key=value");
	*equals = '\0';
	return decode_named(rec, str_span(at, equals), equals + 1, (size_t)(end - equals - 1),
			    scratch);
}

/* There is one at @end. Most fields are too short to be worth a call. */
static inline char *next_tab(char *at, char *end)
{
	size_t len = first_of16(load16(at) == '\t');

	return len < sizeof(bytes16) ? at + len : memchr(at, '\t', (size_t)(end + 1 - at));
}

/* Takes as much of the moment after @tab as is written the usual way. Returns the tab after that.
 */
static char *read_moment(struct text_moment *m, struct record *rec, char *tab, const char *end)
{
	const char *start = tab;

	for (enum field f = 0; f < (enum field)MOMENT_FIELDS && tab < end; f++) {
		const struct field_info *field = &schema_fields[f];
		char *after;

		if (!starts_with_key(tab + 1, field))
			continue;
		after = take_number(rec, f, tab + field->key.len + strlen("\t="));
		if (!after)
			break;
		m->values[f] = rec->values[f].u;
		tab = after;
	}
	m->present = rec->present.words[0];
	m->len = (size_t)(tab - start);
	memcpy(m->text, start, m->len + 1);
	return tab;
}

static inline char *take_moment(struct text_moment *m, struct record *rec, char *tab, char *end)
{
	if (!m->len || (size_t)(end - tab) < m->len || memcmp(tab, m->text, m->len + 1) != 0)
		return read_moment(m, rec, tab, end);
	rec->present.words[0] = m->present;
	for (size_t f = 0; f < MOMENT_FIELDS; f++)
		rec->values[f].u = m->values[f];
	return tab + m->len;
}

static struct error *decode_fields(struct text_moment *moment, struct record *rec, char *tab,
				   char *end, struct arena *scratch)
{
	const struct record_info *info = &schema_records[rec->type];
	const uint8_t *next = info->fields, *last = info->nfields ? next + info->nfields : next;

	if (starts_with_moment(info)) {
		tab = take_moment(moment, rec, tab, end);
		next += MOMENT_FIELDS;
	}
	while (tab < end) {
		char *at = tab + 1;
		enum field f = expected_field(&next, last, at);

		if (f != F_NONE) {
			at += schema_fields[f].key.len + strlen("=");
			tab = take_number(rec, f, at);
			if (tab)
				continue;
		}
		tab = next_tab(at, end);
		if (f != F_NONE)
			TRY(decode_field(rec, f, at, (size_t)(tab - at), scratch));
		else if (at < tab)
			TRY(decode_pair(rec, at, tab, scratch));
	}
	return NULL;
}

static struct error *decode_type(struct str name, struct record *rec)
{
	struct str quote = utf8_prefix(name, QUOTE_MAX);

	if (str_starts(name, "PERFILE2"))
		return error_new("this is perf.data, not a stream; import it with pcapture -i");
	if (!schema_is_type_name(name))
		return error_new("'%.*s' is not a record type; %s", STR_ARG(quote),
				 memchr(name.ptr, '=', name.len) ?
					 "separate the type and the fields with tabs" :
					 "is this a perfpipe stream?");
	rec->type_name = name;
	return NULL;
}

struct error *text_decode(struct text_moment *last, char *line, size_t len, struct arena *scratch,
			  struct record *rec)
{
	char *end = line + len, *tab;
	struct str name;

	*end = '\t'; /* so that every field ends alike */
	tab = next_tab(line, end);
	name = str_span(line, tab);
	record_init(rec, schema_type(name));
	if (rec->type == REC_UNKNOWN) {
		TRY(decode_type(name, rec));
		*tab = '\0';
	}
	return decode_fields(last, rec, tab, end, scratch);
}
