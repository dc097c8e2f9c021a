#pragma once

#include "base/buf.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The length of the character that starts @s, which is not empty; 0 if it is malformed. */
size_t utf8_decode(struct str s, uint32_t *code);

void utf8_encode(struct buf *out, uint32_t code);

/*
 * Spells the bytes of @text as they would be typed: composed, and with ASCII for wide letters and
 * unbreakable spaces. Returns their number, which does not grow. What is malformed stays.
 */
size_t utf8_normalize(char *text, size_t len);

/* C0, DEL and C1: what a terminal might obey. */
static inline bool utf8_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

/* The number of characters, a malformed byte being one. */
size_t utf8_count(struct str s);

/* The columns that it takes on a terminal, whatever the locale. */
size_t utf8_width(struct str s);

/* At most the first @count characters. */
struct str utf8_prefix(struct str s, size_t count);

/* Appends @s in at most @width columns, with "..." in place of its middle if need be. */
void utf8_shorten(struct buf *out, struct str s, size_t width);
