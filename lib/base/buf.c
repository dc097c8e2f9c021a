#include "base/buf.h"

#include <stdio.h>

#include "base/number.h"

/* One byte always stays free, for buf_str()'s NUL. */
char *buf_grow(struct buf *b, size_t more)
{
	size_t capacity = MAX(b->len + more + 1, MAX(2 * b->capacity, 64));
	char *data = more < SIZE_MAX / 4 && !b->failed ? realloc(b->data, capacity) : NULL;

	if (!data) {
		b->failed = true;
		return NULL;
	}
	b->data = data;
	b->capacity = capacity;
	return data + b->len;
}

void buf_put_u64(struct buf *b, uint64_t value)
{
	char *at = buf_reserve(b, NUMBER_MAX);

	if (at)
		buf_advance_to(b, format_u64(at, value));
}

void buf_put_i64(struct buf *b, int64_t value)
{
	if (value < 0)
		buf_putc(b, '-');
	buf_put_u64(b, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void buf_put_hex(struct buf *b, uint64_t value)
{
	char *at = buf_reserve(b, NUMBER_MAX);

	if (at)
		buf_advance_to(b, format_hex(at, value));
}

void buf_put_real(struct buf *b, double value)
{
	char text[NUMBER_MAX];

	buf_put_str(b, str_span(text, format_real(text, value)));
}

void buf_put_hex_bytes(struct buf *b, const void *data, size_t len)
{
	static const char digits[] = "0123456789abcdef";
	const uint8_t *bytes = data;

	for (size_t i = 0; i < len; i++) {
		buf_putc(b, digits[bytes[i] >> 4]);
		buf_putc(b, digits[bytes[i] & 15]);
	}
}

void buf_repeat(struct buf *b, char c, size_t count)
{
	char *at = buf_reserve(b, count);

	if (at) {
		memset(at, c, count);
		b->len += count;
	}
}

void buf_printf(struct buf *b, const char *fmt, ...)
{
	size_t room = 128;
	char *at;

	while ((at = buf_reserve(b, room))) {
		va_list args;
		int len;

		va_start(args, fmt);
		len = vsnprintf(at, room + 1, fmt, args);
		va_end(args);
		if (len < 0) {
			b->failed = true;
			return;
		}
		if ((size_t)len <= room) {
			b->len += (size_t)len;
			return;
		}
		room = (size_t)len;
	}
}

struct str buf_str(struct buf *b)
{
	if (!b->data)
		return STR("");
	b->data[b->len] = '\0';
	return (struct str){ b->data, b->len };
}

void buf_drop(struct buf *b, size_t len)
{
	b->len -= len;
	if (b->len && len)
		memmove(b->data, b->data + len, b->len);
}

void buf_release(struct buf *b)
{
	free(b->data);
	*b = (struct buf){ 0 };
}
