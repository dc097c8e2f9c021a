/*
 * Values never grow when they are decoded, so most are decoded where they stand. Each is
 * followed by a tab or a NUL, and there are INPUT_SLACK bytes to read after it. Scanning words at a
 * time pays: without it, a report on a text file takes 70% more CPU time.
 */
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

static inline bool has_backslash(const char *text, size_t len)
{
	if (len > sizeof(bytes16))
		return memchr(text, '\\', len);
	return first_of16(load16(text) == '\\') < len;
}

static inline bool decode_text(char *text, size_t len, struct str *out)
{
	if (has_backslash(text, len) && !unescape_value((struct str){ text, len }, text, &len))
		return false;
	text[len] = '\0';
	*out = (struct str){ text, len };
	return true;
}

static void replace_semicolons(char *text, size_t len)
{
	bytes16 last;

	if (len < sizeof(last)) {
		for (size_t i = 0; i < len; i++)
			if (text[i] == ';')
				text[i] = '\0';
		return;
	}
	last = load16(text + len - sizeof(last)); /* which overlaps */
	for (size_t i = 0; i + sizeof(last) < len; i += sizeof(last))
		store16(text + i, load16(text + i) & (load16(text + i) != ';'));
	store16(text + len - sizeof(last), last & (last != ';'));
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

/* Does what str_split() and parse_u64() would, for an address as a tool writes it. */
static inline bool take_address(struct str *text, uint64_t *addr)
{
	size_t digits, len;

	if (!str_starts(*text, "0x"))
		return false;
	digits = scan_hex16(text->ptr + strlen("0x"), addr);
	len = strlen("0x") + digits;
	if (!digits || (len != text->len && text->ptr[len] != ';'))
		return false;
	*text = len < text->len ? str_skip(*text, len + 1) : (struct str){ 0 };
	return true;
}

static struct error *decode_addrs(struct str key, struct str text, struct arena *scratch,
				  struct str *out)
{
	size_t room = MIN(text.len / 2 + 1, ADDRS_MAX);
	uint64_t *addrs = arena_alloc(scratch, room * sizeof(*addrs));
	struct str item;
	size_t len = 0;

	if (!addrs)
		return error_nomem();
	for (bool more = text.len; more; more = text.ptr, len++) {
		if (unlikely(len == ADDRS_MAX))
			return too_many_addrs();
		if (take_address(&text, &addrs[len]))
			continue;
		if (str_split(&text, ';', &item) && !parse_u64(str_trim(item), &addrs[len]))
			return bad_value(key, item, "an address");
	}
	*out = (struct str){ (const char *)addrs, len * sizeof(*addrs) };
	return NULL;
}

static ALWAYS_INLINE struct error *decode_field(struct record *rec, enum field f, char *text,
						size_t len, struct arena *scratch)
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
	char *copy = arena_alloc(scratch, text.len + INPUT_SLACK);

	if (!copy)
		return error_nomem();
	memset(mempcpy(copy, text.ptr, text.len), 0, INPUT_SLACK);
	return decode_named(rec, key, copy, text.len, scratch);
}

/* Is "KEY=" at @at? */
static inline bool starts_with_key(const char *at, const struct field_info *field)
{
	const char *wanted = field->prefix + strlen("\t");
	size_t len = field->key.len + strlen("=");

	if (unlikely(len > sizeof(uint64_t)))
		return !memcmp(at, wanted, len);
	return !((load8(at) ^ load8(wanted)) << (64 - 8 * len));
}

/* Tools write fields in order, so the search goes on from *@next. */
static inline enum field expected_field(const struct record_info *info, size_t *next,
					const char *at)
{
	for (size_t i = *next; i < info->nfields; i++) {
		if (starts_with_key(at, &schema_fields[info->fields[i]])) {
			*next = i + 1;
			return info->fields[i];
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
static ALWAYS_INLINE char *take_number(struct record *rec, enum field f, char *at)
{
	enum field_kind kind = schema_fields[f].kind;
	size_t len = 0;

	if (kind_is_bytes(kind) || unlikely(record_has(rec, f)))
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

static struct error *decode_fields(struct record *rec, char *tab, char *end, struct arena *scratch)
{
	const struct record_info *info = &schema_records[rec->type];
	size_t next = 0;

	while (tab < end) {
		char *at = tab + 1;
		enum field f = expected_field(info, &next, at);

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

struct error *text_decode(char *line, size_t len, struct arena *scratch, struct record *rec)
{
	char *end = line + len, *tab;
	struct str name;

	*end = '\t'; /* so that every field ends alike */
	tab = next_tab(line, end);
	name = str_span(line, tab);
	while (unlikely(str_ends(name, " ")))
		name.len--;
	record_init(rec, schema_type(name));
	if (rec->type == REC_UNKNOWN) {
		TRY(decode_type(name, rec));
		line[name.len] = '\0';
	}
	return decode_fields(rec, tab, end, scratch);
}
