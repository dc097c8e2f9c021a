/* Numbers to and from text: range-checked, free of the locale, and without printf. */
#pragma once

#include "base/str.h"
#include "base/vector.h"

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
