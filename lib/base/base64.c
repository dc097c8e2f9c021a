#include "base/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Each character's value, with the VALID bit. */
enum { VALID = 64 };

static const uint8_t
	values[256] = {
		/* clang-format off */
	['A'] = 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76,
		77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89,
	['a'] = 90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101, 102,
		103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115,
	['0'] = 116, 117, 118, 119, 120, 121, 122, 123, 124, 125,
	['+'] = 126,
	['/'] = 127,
		/* clang-format on */
	};

static inline void encode_group(const uint8_t *in, char *out)
{
	uint32_t bits = (uint32_t)(in[0] << 16 | in[1] << 8 | in[2]);

	out[0] = alphabet[bits >> 18];
	out[1] = alphabet[bits >> 12 & 63];
	out[2] = alphabet[bits >> 6 & 63];
	out[3] = alphabet[bits & 63];
}

void base64_encode(struct buf *out, struct str bytes)
{
	const uint8_t *in = (const uint8_t *)bytes.ptr;
	char *at = buf_reserve(out, bytes.len / 3 * 4 + 4);
	size_t left = bytes.len;

	if (!at)
		return;
	for (; left >= 3; left -= 3, in += 3, at += 4)
		encode_group(in, at);
	if (left) {
		uint8_t last[3] = { 0 };

		memcpy(last, in, left);
		encode_group(last, at);
		memset(at + left + 1, '=', 3 - left);
		at += 4;
	}
	buf_advance_to(out, at);
}

static inline bool decode_group(const uint8_t *in, char *out)
{
	unsigned a = values[in[0]], b = values[in[1]], c = values[in[2]], d = values[in[3]];
	uint32_t bits = (a & 63) << 18 | (b & 63) << 12 | (c & 63) << 6 | (d & 63);

	out[0] = (char)(bits >> 16);
	out[1] = (char)(bits >> 8);
	out[2] = (char)bits;
	return a & b & c & d & VALID;
}

bool base64_decode(struct str text, char *out, size_t *len)
{
	const uint8_t *in = (const uint8_t *)text.ptr;
	size_t left = text.len - str_ends(text, "=") - str_ends(text, "==");
	char *at = out;

	for (; left >= 4; left -= 4, in += 4, at += 3)
		if (!decode_group(in, at))
			return false;
	if (left) {
		uint8_t last[4] = { 'A', 'A', 'A', 'A' };
		char bytes[3];

		memcpy(last, in, left);
		if (left == 1 || !decode_group(last, bytes))
			return false;
		at = mempcpy(at, bytes, left - 1);
	}
	*len = (size_t)(at - out);
	return true;
}
