#include "oeqa/edit.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "base/vec.h"

struct json *json_add(struct arena *arena, struct json *object, const char *key,
		      enum json_type type, struct str text)
{
	struct json *member = arena_alloc(arena, sizeof(*member));

	if (!member)
		return NULL;
	*member = (struct json){ .type = type,
				 .key = arena_str(arena, str_from(key)),
				 .text = arena_str(arena, text),
				 .next = object->first };
	if (!member->key.ptr || !member->text.ptr)
		return NULL;
	object->first = member;
	return member;
}

void json_remove(struct json *object, const char *key)
{
	for (struct json **link = &object->first; *link; link = &(*link)->next) {
		if (str_is((*link)->key, key)) {
			*link = (*link)->next;
			return;
		}
	}
}

static void write_escape(struct buf *out, uint32_t code)
{
	static const char plain[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	const char *known = code && code < 0x80 ? strchr(plain, (int)code) : NULL;

	if (known)
		buf_add(out, (char[]){ '\\', letters[known - plain] }, 2);
	else if (code > 0xffff)
		buf_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (code >> 10), 0xdc00 + (code & 0x3ff));
	else
		buf_printf(out, "\\u%04x", code);
}

/* Not escape_json(): these files are to differ from Python's only where the results do. */
static void write_string(struct buf *out, struct str s)
{
	buf_putc(out, '"');
	while (s.len) {
		size_t len = plain_prefix(s, '"');
		uint32_t code;

		if (len) {
			buf_add(out, s.ptr, len);
		} else {
			len = utf8_decode(s, &code);
			write_escape(out, len ? code : 0xfffd);
		}
		s = str_skip(s, MAX(len, 1));
	}
	buf_putc(out, '"');
}

struct member {
	const struct json *value;
	size_t place;
};

struct json_writer {
	struct buf *out;
	VEC(struct member) stack; /* the members of all the open values */
};

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	int order = str_compare(a->value->key, b->value->key);

	return order ? order : COMPARE(a->place, b->place);
}

static struct error *write_value(struct json_writer *w, const struct json *value, size_t depth);

static struct error *write_members(struct json_writer *w, const struct json *value, size_t depth)
{
	size_t first = w->stack.len, end;

	json_for_each(member, value)
		if (!vec_push(&w->stack, (struct member){ member, w->stack.len - first }))
			return error_nomem();
	end = w->stack.len;
	if (value->type == JSON_OBJECT && end > first + 1)
		qsort(w->stack.items + first, end - first, sizeof(struct member), compare_members);

	for (size_t i = first; i < end; i++) {
		const struct json *member = w->stack.items[i].value;

		buf_puts(w->out, i > first ? ",\n" : "\n");
		buf_repeat(w->out, ' ', depth + 1);
		if (value->type == JSON_OBJECT) {
			write_string(w->out, member->key);
			buf_puts(w->out, ": ");
		}
		TRY(write_value(w, member, depth + 1));
	}
	w->stack.len = first;
	if (end > first) {
		buf_putc(w->out, '\n');
		buf_repeat(w->out, ' ', depth);
	}
	return NULL;
}

static struct error *write_value(struct json_writer *w, const struct json *value, size_t depth)
{
	static const char *const literals[] = {
		[JSON_NULL] = "null", [JSON_FALSE] = "false", [JSON_TRUE] = "true"
	};

	if (value->type == JSON_OBJECT || value->type == JSON_ARRAY) {
		buf_putc(w->out, value->type == JSON_OBJECT ? '{' : '[');
		TRY(write_members(w, value, depth));
		buf_putc(w->out, value->type == JSON_OBJECT ? '}' : ']');
	} else if (value->type == JSON_STRING) {
		write_string(w->out, value->text);
	} else if (value->type == JSON_NUMBER) {
		buf_put_str(w->out, value->text);
	} else {
		buf_puts(w->out, literals[value->type]);
	}
	return NULL;
}

struct error *json_write(struct buf *out, const struct json *value)
{
	struct json_writer w = { .out = out };
	struct error *err = write_value(&w, value, 0);

	vec_release(&w.stack);
	return err ? err : buf_error(out);
}

struct error *json_same(const struct json *a, const struct json *b, bool *same)
{
	struct buf text_a = { 0 }, text_b = { 0 };
	struct error *err = error_worst(json_write(&text_a, a), json_write(&text_b, b));

	*same = str_eq(buf_str(&text_a), buf_str(&text_b));
	buf_release(&text_a);
	buf_release(&text_b);
	return err;
}
