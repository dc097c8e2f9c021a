#include "base/escape.h"

#include "base/number.h"
#include "base/utf8.h"

size_t plain_prefix(struct str s, char also)
{
	size_t i = 0;

	for (; i + sizeof(bytes16) <= s.len; i += sizeof(bytes16)) {
		bytes16 v = load16(s.ptr + i);

		if (any_of16((v < ' ') | (v == 0x7f) | (v == '\\') | (v == (int8_t)also)))
			break;
	}
	for (; i < s.len; i++) {
		int8_t c = (int8_t)s.ptr[i];

		if (c < ' ' || c == 0x7f || c == '\\' || c == (int8_t)also)
			break;
	}
	return i;
}

static void put_escaped_byte(struct buf *out, char c)
{
	if (c == '\t') {
		buf_puts(out, "\\t");
	} else if (c == '\n') {
		buf_puts(out, "\\n");
	} else {
		buf_puts(out, "\\x");
		buf_put_hex_bytes(out, &c, 1);
	}
}

/* Bidirectional controls and line separators: with them a name can disguise what follows it. */
static bool rearranges_text(uint32_t code)
{
	return code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Copies the first character of @s if it is printable, else escapes a byte. Returns the rest. */
static struct str put_printable(struct buf *out, struct str s)
{
	uint32_t code;
	size_t len = utf8_decode(s, &code);

	if (!len || utf8_is_control(code) || rearranges_text(code)) {
		put_escaped_byte(out, s.ptr[0]);
		return str_skip(s, 1);
	}
	buf_add(out, s.ptr, len);
	return str_skip(s, len);
}

static void escape_reversibly(struct buf *out, struct str s, char also)
{
	for (;;) {
		size_t plain = plain_prefix(s, also);

		buf_add(out, s.ptr, plain);
		if (likely(plain == s.len))
			return;
		s = str_skip(s, plain);
		if (str_eat(&s, "\\")) {
			buf_puts(out, "\\\\");
		} else if (s.ptr[0] == also) {
			put_escaped_byte(out, also);
			s = str_skip(s, 1);
		} else {
			s = put_printable(out, s);
		}
	}
}

void escape_value(struct buf *out, struct str s)
{
	escape_reversibly(out, s, '\0');
}

void escape_item(struct buf *out, struct str s)
{
	escape_reversibly(out, s, ';');
}

void escape_cell(struct buf *out, struct str s)
{
	double number;

	if (s.len && s.ptr[0] && strchr("=+-@\"", s.ptr[0]) && !str_is(s, "-") &&
	    !parse_real(s, &number))
		buf_putc(out, '\'');
	escape_value(out, s);
}

bool unescape_value(struct str s, char *out, size_t *len)
{
	char *at = out;

	while (s.len) {
		if (str_eat(&s, "\\\\")) {
			*at++ = '\\';
		} else if (str_eat(&s, "\\t")) {
			*at++ = '\t';
		} else if (str_eat(&s, "\\n")) {
			*at++ = '\n';
		} else if (s.ptr[0] != '\\') {
			*at++ = s.ptr[0];
			s = str_skip(s, 1);
		} else if (s.len >= 4 && s.ptr[1] == 'x' && hex_value(s.ptr[2]) >= 0 &&
			   hex_value(s.ptr[3]) >= 0) {
			*at++ = (char)(hex_value(s.ptr[2]) * 16 + hex_value(s.ptr[3]));
			s = str_skip(s, 4);
		} else {
			return false;
		}
	}
	*len = (size_t)(at - out);
	return true;
}

void escape_terminal(struct buf *out, struct str s)
{
	while (s.len)
		s = put_printable(out, s);
}

void escape_json(struct buf *out, struct str s)
{
	buf_putc(out, '"');
	while (s.len) {
		uint32_t code;
		size_t len = utf8_decode(s, &code);

		if (!len) {
			buf_puts(out, UTF8_REPLACEMENT);
		} else if (code == '"' || code == '\\') {
			buf_putc(out, '\\');
			buf_putc(out, (char)code);
		} else if (code == '\t' || code == '\n') {
			put_escaped_byte(out, (char)code);
		} else if (utf8_is_control(code) || code == '<' || code == '>' ||
			   rearranges_text(code) || code == 0xfffe || code == 0xffff) {
			buf_printf(out, "\\u%04x", code);
		} else {
			buf_add(out, s.ptr, len);
		}
		s = str_skip(s, len ? len : 1);
	}
	buf_putc(out, '"');
}

void escape_xml(struct buf *out, struct str s)
{
	static const char *const entities[128] = {
		['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;", ['"'] = "&quot;",
		['&'] = "&amp;", ['\''] = "&#39;", ['<'] = "&lt;",   ['>'] = "&gt;",
	};

	while (s.len) {
		uint8_t c = (uint8_t)s.ptr[0];

		if (c < ARRAY_SIZE(entities) && entities[c]) {
			buf_puts(out, entities[c]);
			s = str_skip(s, 1);
		} else if (str_eat(&s, "\xef\xbf\xbe") || str_eat(&s, "\xef\xbf\xbf")) {
			buf_puts(out, UTF8_REPLACEMENT); /* U+FFFE and U+FFFF are not XML */
		} else {
			s = put_printable(out, s);
		}
	}
}

void escape_markdown(struct buf *out, struct str s)
{
	while (s.len) {
		if (s.ptr[0] && strchr("\\`*_[]<>|&~#!@$", s.ptr[0]))
			buf_putc(out, '\\');
		s = put_printable(out, s);
	}
}

void escape_file_name(struct buf *out, struct str s)
{
	for (size_t i = 0; i < s.len; i++) {
		char c = s.ptr[i];
		bool alnum = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');

		if (alnum || (c && strchr(i ? "+,-.=@_" : "+,=@_", c)))
			buf_putc(out, c);
		else
			buf_printf(out, "%%%02X", (uint8_t)c);
	}
}
