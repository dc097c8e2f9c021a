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

struct str utf8_prefix(struct str s, size_t count)
{
	struct str rest = s;

	for (; rest.len && count; count--)
		rest = skip_character(rest);
	return (struct str){ s.ptr, s.len - rest.len };
}
