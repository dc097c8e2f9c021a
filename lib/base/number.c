#include "base/number.h"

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

		/* Only the twentieth digit can overflow. */
		if (digit > 9 || (i >= 19 && value > (UINT64_MAX - digit) / 10))
			return false;
		value = 10 * value + digit;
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

struct suffix {
	const char *suffix;
	uint64_t factor;
};

/* The last of @units has the empty suffix. */
static bool parse_scaled(struct str s, const struct suffix *unit, uint64_t *out)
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
	static const struct suffix units[] = {
		{ "k", KIB }, { "K", KIB }, { "m", MIB }, { "M", MIB },
		{ "g", GIB }, { "G", GIB }, { "", 1 },
	};

	return parse_scaled(s, units, bytes);
}

bool parse_duration(struct str s, uint64_t *nanoseconds)
{
	static const struct suffix units[] = {
		{ "ns", 1 },	       { "us", NSEC_PER_USEC },	   { "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC }, { "h", 3600 * NSEC_PER_SEC },
		{ "", NSEC_PER_SEC },
	};

	return parse_scaled(s, units, nanoseconds);
}

/* Spreads each half of @fours, a number below 10^4, over its four bytes, a digit in each. */
static inline uint64_t spread_digits(uint64_t fours)
{
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

/* @value is below 10^8. */
static inline char *format_group(char *out, uint32_t value, bool leading)
{
	uint64_t digits = spread_digits(value / 10000 | (uint64_t)(value % 10000) << 32);
	int zeros = leading ? __builtin_ctzll(digits | UINT64_C(1) << 56) / 8 : 0;

	digits = (digits | 0x3030303030303030) >> 8 * zeros;
	memcpy(out, &digits, sizeof(digits));
	return out + sizeof(digits) - zeros;
}

char *format_u64(char *out, uint64_t value)
{
	const uint64_t group = 100000000;
	uint64_t upper;

	if (value < 10) {
		*out = (char)('0' + value);
		return out + 1;
	}
	if (value < group)
		return format_group(out, (uint32_t)value, true);
	upper = value / group;
	if (upper >= group)
		out = format_group(out, (uint32_t)(upper / group), true);
	out = format_group(out, (uint32_t)(upper % group), upper < group);
	return format_group(out, (uint32_t)(value % group), false);
}

char *format_i64(char *out, int64_t value)
{
	if (value >= 0)
		return format_u64(out, (uint64_t)value);
	*out = '-';
	return format_u64(out + 1, 0 - (uint64_t)value);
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
