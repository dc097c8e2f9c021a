#include "base/str.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static int fold_case(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

int str_compare(struct str a, struct str b)
{
	size_t common = MIN(a.len, b.len);
	int order = common ? memcmp(a.ptr, b.ptr, common) : 0;

	return order ? order : COMPARE(a.len, b.len);
}

bool str_is_nocase(struct str s, const char *text)
{
	for (size_t i = 0; i < s.len; i++)
		if (!text[i] || fold_case(s.ptr[i]) != fold_case(text[i]))
			return false;
	return !text[s.len];
}

bool str_is_among(struct str s, const char *words)
{
	struct str rest = str_from(words), word;

	while (str_word(&rest, &word))
		if (word.len == s.len && !strncasecmp(word.ptr, s.ptr, s.len))
			return true;
	return false;
}

size_t str_count(struct str s, char c)
{
	enum { BLOCK = 64 }; /* a loop of fixed length is one that compilers vectorize */
	size_t count = 0;

	for (; s.len >= BLOCK; s = str_skip(s, BLOCK)) {
		uint8_t found = 0;

		for (size_t i = 0; i < BLOCK; i++)
			found = (uint8_t)(found + (s.ptr[i] == c));
		count += found;
	}
	for (size_t i = 0; i < s.len; i++)
		count += s.ptr[i] == c;
	return count;
}

struct str str_trim(struct str s)
{
	while (s.len && is_space(s.ptr[0]))
		s = str_skip(s, 1);
	while (s.len && is_space(s.ptr[s.len - 1]))
		s.len--;
	return s;
}

struct str str_basename(struct str path)
{
	const char *slash = path.len ? memrchr(path.ptr, '/', path.len) : NULL;

	return slash ? str_span(slash + 1, path.ptr + path.len) : path;
}

bool str_split(struct str *rest, char separator, struct str *piece)
{
	const char *at;

	if (!rest->ptr)
		return false;
	at = memchr(rest->ptr, separator, rest->len);
	*piece = at ? str_span(rest->ptr, at) : *rest;
	*rest = at ? str_skip(*rest, piece->len + 1) : (struct str){ 0 };
	return true;
}

bool str_line(struct str *rest, struct str *line)
{
	if (!rest->len || !str_split(rest, '\n', line))
		return false;
	if (str_ends(*line, "\r"))
		line->len--;
	return true;
}

bool str_word(struct str *rest, struct str *word)
{
	size_t len = 0;

	while (rest->len && is_space(rest->ptr[0]))
		*rest = str_skip(*rest, 1);
	if (!rest->len)
		return false;
	while (len < rest->len && !is_space(rest->ptr[len]))
		len++;
	*word = (struct str){ rest->ptr, len };
	*rest = str_skip(*rest, len);
	return true;
}

bool str_last_word(struct str *rest, struct str *word)
{
	struct str text = str_trim(*rest);

	*rest = text;
	while (rest->len && str_trim(str_skip(*rest, rest->len - 1)).len)
		rest->len--;
	*word = str_skip(text, rest->len);
	return word->len;
}

char *str_dup(struct str s)
{
	char *copy = malloc(s.len + 1);

	if (!copy)
		return NULL;
	if (s.len)
		memcpy(copy, s.ptr, s.len);
	copy[s.len] = '\0';
	return copy;
}

char *str_printf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return text;
}
