#include "base/utf8.h"

size_t utf8_decode(struct str s, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)s.ptr;
	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7fu >> len);

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || len > s.len)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[len] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*code = value;
	return len;
}

void utf8_encode(struct buf *out, uint32_t code)
{
	static const uint8_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buf_putc(out, (char)(lead[more] | code >> 6 * more));
	while (more--)
		buf_putc(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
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

static size_t width_of(uint32_t code)
{
	static const struct {
		uint32_t first, last, width;
	} unusual[] = {
		{ 0x0300, 0x036f, 0 },	 /* combining accents */
		{ 0x1100, 0x115f, 2 },	 /* Hangul Jamo */
		{ 0x200b, 0x200f, 0 },	 /* joiners */
		{ 0x2e80, 0xa4cf, 2 },	 /* CJK */
		{ 0xac00, 0xd7a3, 2 },	 /* Hangul */
		{ 0xf900, 0xfaff, 2 },	 /* CJK compatibility */
		{ 0xfe00, 0xfe0f, 0 },	 /* variation selectors */
		{ 0xff01, 0xff60, 2 },	 /* full-width forms */
		{ 0x1f300, 0x1faff, 2 }, /* emoji */
		{ 0x20000, 0x3fffd, 2 }, /* CJK extensions */
	};

	for (size_t i = 0; i < ARRAY_SIZE(unusual) && code >= unusual[i].first; i++)
		if (code <= unusual[i].last)
			return unusual[i].width;
	return 1;
}

size_t utf8_width(struct str s)
{
	size_t width = 0;

	while (s.len) {
		uint32_t code;
		size_t len = utf8_decode(s, &code);

		width += width_of(code);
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
