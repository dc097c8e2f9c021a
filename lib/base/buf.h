/*
 * A growing run of bytes; all zeroes is an empty one. When memory runs out it
 * stops growing and remembers, so a writer appends freely and asks buf_error()
 * once at the end.
 */
#pragma once

#include "base/error.h"
#include "base/str.h"

struct buf {
	char *data;
	size_t len, capacity;
	bool failed;
};

char *buf_grow(struct buf *b, size_t more);

/* Where to write up to @more bytes, or NULL. Follow with buf_advance_to(). */
static inline char *buf_reserve(struct buf *b, size_t more)
{
	return likely(b->capacity - b->len > more) ? b->data + b->len : buf_grow(b, more);
}

static inline void buf_advance_to(struct buf *b, const char *end)
{
	b->len = (size_t)(end - b->data);
}

static inline void buf_add(struct buf *b, const void *data, size_t len)
{
	char *at = buf_reserve(b, len);

	if (likely(at && len)) {
		memcpy(at, data, len);
		b->len += len;
	}
}

static inline void buf_putc(struct buf *b, char c)
{
	buf_add(b, &c, 1);
}

static inline void buf_puts(struct buf *b, const char *text)
{
	buf_add(b, text, strlen(text));
}

static inline void buf_put_str(struct buf *b, struct str s)
{
	buf_add(b, s.ptr, s.len);
}

void buf_put_u64(struct buf *b, uint64_t value);
void buf_put_i64(struct buf *b, int64_t value);
void buf_put_hex(struct buf *b, uint64_t value); /* with 0x */
void buf_put_real(struct buf *b, double value);
void buf_put_hex_bytes(struct buf *b, const void *data, size_t len); /* two digits a byte */
void buf_repeat(struct buf *b, char c, size_t count);
PRINTF(2, 3) void buf_printf(struct buf *b, const char *fmt, ...);

/* The contents, with a NUL after them, until the next change. Never NULL. */
struct str buf_str(struct buf *b);

static inline const char *buf_cstr(struct buf *b)
{
	return buf_str(b).ptr;
}

static inline struct error *buf_error(const struct buf *b)
{
	return unlikely(b->failed) ? error_nomem() : NULL;
}

/* Empties @b but keeps its memory, and its failure. */
static inline void buf_clear(struct buf *b)
{
	b->len = 0;
}

/* Removes the first @len bytes. */
void buf_drop(struct buf *b, size_t len);

void buf_release(struct buf *b);

enum { VARINT_MAX = 10 };

/* Unsigned LEB128. */
static inline char *format_varint(char *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (char)(value | 0x80);
	*out++ = (char)value;
	return out;
}

static inline void buf_put_varint(struct buf *b, uint64_t value)
{
	char *at = buf_reserve(b, VARINT_MAX);

	if (likely(at))
		buf_advance_to(b, format_varint(at, value));
}
