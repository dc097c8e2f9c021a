/*
 * The one way to read binary input, which is little-endian. A read past the end
 * gives zeroes and marks the cursor, so a parser reads a whole structure and
 * then checks `overrun` once. Loops over a count from the input check it too.
 */
#pragma once

#include <endian.h>

#include "base/str.h"

struct cursor {
	const char *pos, *end;
	bool overrun;
};

static inline struct cursor cursor_on(const void *data, size_t len)
{
	const char *start = data ? data : "";

	return (struct cursor){ start, start + len, false };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->pos);
}

static inline void cursor_fail(struct cursor *c)
{
	c->pos = c->end;
	c->overrun = true;
}

/* The next @len bytes, or none. */
static inline struct str cursor_bytes(struct cursor *c, uint64_t len)
{
	if (unlikely(len > cursor_left(c))) {
		cursor_fail(c);
		return STR("");
	}
	c->pos += len;
	return str_span(c->pos - len, c->pos);
}

/* The next @count items of @size bytes, or none. */
static inline struct str cursor_array(struct cursor *c, uint64_t count, size_t size)
{
	uint64_t len;

	return cursor_bytes(c, __builtin_mul_overflow(count, size, &len) ? UINT64_MAX : len);
}

static inline void cursor_skip(struct cursor *c, uint64_t len)
{
	cursor_bytes(c, len);
}

/* Takes the next @len bytes as a cursor of their own. */
static inline struct cursor cursor_split(struct cursor *c, uint64_t len)
{
	struct str part = cursor_bytes(c, len);

	return (struct cursor){ part.ptr, part.ptr + part.len, c->overrun };
}

/* An unsigned number of @size bytes, at most 8. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
	uint64_t value = 0;

	if (unlikely(size > cursor_left(c))) {
		cursor_fail(c);
		return 0;
	}
	memcpy(&value, c->pos, size);
	c->pos += size;
	return le64toh(value);
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	return cursor_uint(c, 8);
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *c)
{
	uint64_t value = 0;

	if (likely(c->pos < c->end && (uint8_t)*c->pos < 0x80))
		return (uint8_t)*c->pos++;
	for (unsigned shift = 0; likely(c->pos < c->end) && shift < 64; shift += 7) {
		uint8_t byte = (uint8_t)*c->pos++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (likely(byte < 0x80))
			return value;
	}
	cursor_fail(c);
	return 0;
}

/* Signed LEB128. */
static inline int64_t cursor_sleb128(struct cursor *c)
{
	const char *start = c->pos;
	uint64_t value = cursor_varint(c);
	size_t bits = 7 * (size_t)(c->pos - start);

	if (!c->overrun && bits < 64 && (c->pos[-1] & 0x40))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}

/* A string that ends in NUL, without it. */
static inline struct str cursor_cstring(struct cursor *c)
{
	struct str s = cursor_bytes(c, strnlen(c->pos, cursor_left(c)));

	cursor_skip(c, 1);
	return c->overrun ? STR("") : s;
}
