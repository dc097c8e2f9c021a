/* Numbers to and from text: range-checked, free of the locale, and without printf. */
#pragma once

#include "base/simd.h"
#include "base/str.h"

/* Each takes the whole of @s or returns false. None skips white space. */
bool parse_u64(struct str s, uint64_t *out); /* decimal, or hex after 0x; 010 is ten */
bool parse_i64(struct str s, int64_t *out);
bool parse_hex(struct str s, uint64_t *out);	/* the 0x is optional */
bool parse_real(struct str s, double *out);	/* finite numbers only */
bool parse_size(struct str s, uint64_t *bytes); /* 4096, 64K, 16M, 2G */

/* Seconds, or a number followed by ns, us, ms, s, m or h. */
bool parse_duration(struct str s, uint64_t *nanoseconds);

/* The value of a hex digit, or -1. */
static inline int hex_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Reads the decimal digits that the 8 bytes at @at start with, and returns how many there are. */
static inline size_t scan_decimal8(const char *at, uint64_t *value)
{
	uint64_t v, others;
	size_t len;

	memcpy(&v, at, sizeof(v));
	v ^= 0x3030303030303030;
	others = (v | (v + 0x7676767676767676)) & 0x8080808080808080;
	len = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
	v = len ? v << (64 - 8 * len) : 0;

	/* Joins neighbours: digits to pairs, pairs to fours, and those to the whole. */
	v = (v * 10 + (v >> 8)) & 0x00ff00ff00ff00ff;
	v = (v * 100 + (v >> 16)) & 0x0000ffff0000ffff;
	*value = (v * 10000 + (v >> 32)) & 0xffffffff;
	return len;
}

/* Room enough for any of the following. They return the end, and add no NUL. */
enum { NUMBER_MAX = 32 };

char *format_u64(char *out, uint64_t value);
char *format_i64(char *out, int64_t value);
char *format_real(char *out, double value); /* reads back as the same double */

/* With 0x. */
static inline char *format_hex(char *out, uint64_t value)
{
	int zeros = __builtin_clzll(value | 1) / 4;

	out[0] = '0';
	out[1] = 'x';
	spell_hex16(out + 2, value << 4 * zeros);
	return out + 18 - zeros;
}
