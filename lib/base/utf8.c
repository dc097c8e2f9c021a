#include "base/utf8.h"

#include <utf8proc.h>

size_t utf8_decode(struct str s, uint32_t *code)
{
	int32_t value;
	ssize_t len = utf8proc_iterate((const uint8_t *)s.ptr, (ssize_t)s.len, &value);

	*code = len > 0 ? (uint32_t)value : (uint8_t)s.ptr[0];
	return len > 0 ? (size_t)len : 0;
}

void utf8_encode(struct buf *out, uint32_t code)
{
	uint8_t bytes[4];

	buf_add(out, bytes, (size_t)utf8proc_encode_char((int32_t)code, bytes));
}

static int32_t narrow(int32_t code, void *ctx UNUSED)
{
	if (code >= 0xff01 && code <= 0xff5e)
		return code - 0xff01 + '!';
	return utf8proc_category(code) == UTF8PROC_CATEGORY_ZS ? ' ' : code;
}

size_t utf8_normalize(char *text, size_t len)
{
	uint8_t *normal = NULL;
	ssize_t got = utf8proc_map_custom((uint8_t *)text, (ssize_t)len, &normal,
					  UTF8PROC_STABLE | UTF8PROC_COMPOSE, narrow, NULL);

	if (got >= 0 && (size_t)got <= len)
		memcpy(text, normal, len = (size_t)got);
	free(normal);
	return len;
}

static struct str skip_character(struct str s)
{
	uint32_t code;
	size_t len = utf8_decode(s, &code);

	return str_skip(s, len ? len : 1);
}

size_t utf8_count(struct str s)
{
	size_t count = 0;

	for (; s.len; s = skip_character(s))
		count++;
	return count;
}

size_t utf8_width(struct str s)
{
	size_t width = 0;

	while (s.len) {
		uint32_t code;
		size_t len = utf8_decode(s, &code);

		width += len ? (size_t)utf8proc_charwidth((int32_t)code) : 1;
		s = str_skip(s, MAX(len, 1));
	}
	return width;
}

struct str utf8_prefix(struct str s, size_t count)
{
	struct str rest = s;

	for (; rest.len && count; count--)
		rest = skip_character(rest);
	return (struct str){ s.ptr, s.len - rest.len };
}

void utf8_shorten(struct buf *out, struct str s, size_t width)
{
	size_t left = utf8_width(s), dots = MIN(width, 3), head = (width - dots) / 2;
	const char *start = s.ptr;

	if (left <= width) {
		buf_put_str(out, s);
		return;
	}
	for (width -= dots; left > width;) {
		struct str next = utf8_prefix(s, 1);
		size_t columns = utf8_width(next);

		if (next.ptr == start && columns <= head) {
			buf_put_str(out, next);
			start += next.len;
			head -= columns;
			width -= columns;
		}
		left -= columns;
		s = str_skip(s, next.len);
	}
	buf_repeat(out, '.', dots);
	buf_put_str(out, s);
}
