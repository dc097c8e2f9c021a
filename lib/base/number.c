#include "base/number.h"

#include <endian.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>

static bool eat_hex_prefix(struct str *s)
{
	if (s->len < 2 || s->ptr[0] != '0' || (s->ptr[1] | 0x20) != 'x')
		return false;
	*s = str_skip(*s, 2);
	return true;
}

static bool parse_hex_digits(struct str s, uint64_t *out)
{
	/* Each digit's value plus one: addresses mix figures and letters unpredictably. */
	static const uint8_t digits[256] = {
		/* clang-format off */
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
		['A'] = 11, 12, 13, 14, 15, 16,
		['a'] = 11, 12, 13, 14, 15, 16,
		/* clang-format on */
	};
	uint64_t value = 0;

	while (s.len > 16 && s.ptr[0] == '0')
		s = str_skip(s, 1);
	if (!s.len || s.len > 16)
		return false;
	for (size_t i = 0; i < s.len; i++) {
		unsigned digit = digits[(uint8_t)s.ptr[i]];

		if (!digit)
			return false;
		value = value << 4 | (digit - 1);
	}
	*out = value;
	return true;
}

bool parse_hex(struct str s, uint64_t *out)
{
	eat_hex_prefix(&s);
	return parse_hex_digits(s, out);
}

bool parse_u64(struct str s, uint64_t *out)
{
	uint64_t value = 0;

	if (eat_hex_prefix(&s))
		return parse_hex_digits(s, out);
	for (size_t i = 0; i < s.len; i++) {
		unsigned digit = (unsigned)(s.ptr[i] - '0');

		if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	}
	*out = value;
	return s.len > 0;
}

bool parse_i64(struct str s, int64_t *out)
{
	bool negative = str_eat(&s, "-");
	uint64_t size;

	if (!parse_u64(s, &size) || size > (uint64_t)INT64_MAX + negative)
		return false;
	*out = (int64_t)(negative ? 0 - size : size);
	return true;
}

/* A program that links the stream library may have set any locale. */
static locale_t enter_c_locale(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void leave_c_locale(locale_t previous)
{
	freelocale(uselocale(previous));
}

bool parse_real(struct str s, double *out)
{
	char text[400], *end;
	locale_t previous;

	if (!s.len || s.len >= sizeof(text) || str_trim(s).len != s.len)
		return false;
	memcpy(text, s.ptr, s.len);
	text[s.len] = '\0';
	previous = enter_c_locale();
	*out = strtod(text, &end);
	leave_c_locale(previous);
	return end == text + s.len && isfinite(*out);
}

struct unit {
	const char *suffix;
	uint64_t factor;
};

/* The last of @units has the empty suffix. */
static bool parse_scaled(struct str s, const struct unit *unit, uint64_t *out)
{
	uint64_t whole;
	double real;

	while (!str_ends(s, unit->suffix))
		unit++;
	s.len -= strlen(unit->suffix);
	if (parse_u64(s, &whole))
		return !__builtin_mul_overflow(whole, unit->factor, out);
	if (!parse_real(s, &real) || real < 0 || real * (double)unit->factor >= 0x1p64)
		return false;
	*out = (uint64_t)(real * (double)unit->factor + 0.5);
	return true;
}

bool parse_size(struct str s, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "k", KIB }, { "K", KIB }, { "m", MIB }, { "M", MIB },
		{ "g", GIB }, { "G", GIB }, { "", 1 },
	};

	return parse_scaled(s, units, bytes);
}

bool parse_duration(struct str s, uint64_t *nanoseconds)
{
	static const struct unit units[] = {
		{ "ns", 1 },	       { "us", NSEC_PER_USEC },	   { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC }, { "h", 3600 * NSEC_PER_SEC },
		{ "", NSEC_PER_SEC },
	};

	return parse_scaled(s, units, nanoseconds);
}

char *format_u64(char *out, uint64_t value)
{
	char digits[40] = "", *end = digits + 20, *at = end;

	for (; value >= 100; value /= 100) {
		unsigned pair = (unsigned)(value % 100);

		*--at = (char)('0' + pair % 10);
		*--at = (char)('0' + pair / 10);
	}
	*--at = (char)('0' + value % 10);
	if (value >= 10)
		*--at = (char)('0' + value / 10);
	memcpy(out, at, 20); /* a copy of fixed size needs no call */
	return out + (end - at);
}

char *format_i64(char *out, int64_t value)
{
	if (value >= 0)
		return format_u64(out, (uint64_t)value);
	*out = '-';
	return format_u64(out + 1, 0 - (uint64_t)value);
}

/* Spreads eight nibbles over eight bytes, and makes them all digits at once. */
static void put_eight_nibbles(char *out, uint32_t value)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t x = value, letters;

	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
	letters = (x + 6 * ones) >> 4 & ones;
	x = htobe64(x + '0' * ones + ('a' - '0' - 10) * letters);
	memcpy(out, &x, sizeof(x));
}

char *format_hex(char *out, uint64_t value)
{
	int zeros = __builtin_clzll(value | 1) / 4;

	value <<= 4 * zeros;
	out[0] = '0';
	out[1] = 'x';
	put_eight_nibbles(out + 2, (uint32_t)(value >> 32));
	put_eight_nibbles(out + 10, (uint32_t)value);
	return out + 18 - zeros;
}

char *format_real(char *out, double value)
{
	locale_t previous;
	int len = 0;

	if (value > -0x1p53 && value < 0x1p53 && value == (double)(int64_t)value)
		return format_i64(out, (int64_t)value);
	previous = enter_c_locale();
	for (int precision = 15; precision <= 17; precision++) {
		len = snprintf(out, NUMBER_MAX, "%.*g", precision, value);
		if (strtod(out, NULL) == value)
			break;
	}
	leave_c_locale(previous);
	return out + len;
}
