/* A borrowed run of bytes. It need not end in NUL, and may contain one. */
#pragma once

#include "base/util.h"

struct str {
	const char *ptr;
	size_t len;
};

#define STR(literal) ((struct str){ "" literal, sizeof(literal) - 1 })

/* For printf's "%.*s". */
#define STR_ARG(s) (int)(s).len, (s).ptr

/* NULL gives the empty string. */
static inline struct str str_from(const char *text)
{
	return text ? (struct str){ text, strlen(text) } : STR("");
}

static inline struct str str_span(const char *start, const char *end)
{
	return (struct str){ start, (size_t)(end - start) };
}

/* All but the first @n bytes, which must exist. */
static inline struct str str_skip(struct str s, size_t n)
{
	return (struct str){ s.ptr + n, s.len - n };
}

static inline bool str_eq(struct str a, struct str b)
{
	return a.len == b.len && (!a.len || !memcmp(a.ptr, b.ptr, a.len));
}

static inline bool str_is(struct str s, const char *text)
{
	return str_eq(s, str_from(text));
}

static inline bool str_starts(struct str s, const char *prefix)
{
	size_t len = strlen(prefix);

	return s.len >= len && (!len || !memcmp(s.ptr, prefix, len));
}

static inline bool str_ends(struct str s, const char *suffix)
{
	size_t len = strlen(suffix);

	return s.len >= len && (!len || !memcmp(s.ptr + s.len - len, suffix, len));
}

/* Removes @prefix from @s, if it is there. */
static inline bool str_eat(struct str *s, const char *prefix)
{
	if (!str_starts(*s, prefix))
		return false;
	*s = str_skip(*s, strlen(prefix));
	return true;
}

/* Byte order, whatever the locale. */
int str_compare(struct str a, struct str b);

/* Equality, ignoring ASCII letter case. */
bool str_is_nocase(struct str s, const char *text);

/* Is @s one of the space-separated @words, in any letter case? */
bool str_is_among(struct str s, const char *words);

/* Where @text first is in @s, or NULL. */
static inline const char *str_find(struct str s, const char *text)
{
	return s.len ? memmem(s.ptr, s.len, text, strlen(text)) : NULL;
}

/* How many of its bytes are @c. */
size_t str_count(struct str s, char c);

/* Without the ASCII white space at either end. */
struct str str_trim(struct str s);

/* What follows the last slash. */
struct str str_basename(struct str path);

/*
 * Moves what precedes the next @separator from @rest to @piece. After the last
 * piece @rest->ptr is NULL, and the next call returns false.
 */
bool str_split(struct str *rest, char separator, struct str *piece);

/* Moves the next line, without its LF or CRLF, from @rest to @line. */
bool str_line(struct str *rest, struct str *line);

/* Moves the next run of bytes that are not white space from @rest to @word. */
bool str_word(struct str *rest, struct str *word);

/* The same from the end of @rest. */
bool str_last_word(struct str *rest, struct str *word);

/* A NUL-terminated copy to free(), or NULL. */
char *str_dup(struct str s);

/* A formatted string to free(), or NULL. */
PRINTF(1, 2) char *str_printf(const char *fmt, ...);
