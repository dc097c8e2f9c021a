#include "model/unit.h"

#include <math.h>
#include <stdio.h>

struct multiple {
	const char *names; /* the first is how we spell it */
	double factor;
	bool shown; /* one that we choose for people */
};

static const struct multiple times[] = {
	{ "ns nsec nanoseconds", 1, true },
	{ "us usec microseconds \xc2\xb5s \xce\xbcs", 1e3, true },
	{ "ms msec milliseconds", 1e6, true },
	{ "s sec secs second seconds", 1e9, true },
	{ "min minutes", 60e9, false },
	{ "h hours", 3600e9, false },
	{ 0 },
};

static const struct multiple sizes[] = {
	{ "B byte bytes", 1, true }, { "KiB", 0x1p10, true },
	{ "MiB", 0x1p20, true },     { "GiB", 0x1p30, true },
	{ "TiB", 0x1p40, true },     { "kB", 1e3, false },
	{ "MB", 1e6, false },	     { "GB", 1e9, false },
	{ "TB", 1e12, false },	     { 0 },
};

static const struct multiple *find_multiple(const struct multiple *m, struct str text)
{
	/* Letter case matters in one place: "b" and "Mb" are bits. */
	if (str_ends(text, "b") && !str_ends(text, "ib"))
		return NULL;
	for (; m->names; m++) {
		struct str names = str_from(m->names), name;

		while (str_word(&names, &name))
			if (name.len == text.len && !strncasecmp(name.ptr, text.ptr, text.len))
				return m;
	}
	return NULL;
}

/* To a zeroed @name, as far as it fits. */
static void append(char name[UNIT_MAX], struct str text)
{
	size_t len = strlen(name);

	memcpy(name + len, text.ptr, MIN(text.len, UNIT_MAX - 1 - len));
}

struct unit unit_parse(struct str text)
{
	struct unit unit = { .factor = 1 };
	struct str below = str_trim(text), above = STR("");
	const struct multiple *m;

	str_split(&below, '/', &above);
	if ((m = find_multiple(times, above))) {
		unit = (struct unit){ .factor = m->factor,
				      .dimension = DIMENSION_TIME,
				      .timed = true };
		above = STR("ns");
	} else if ((m = find_multiple(sizes, above))) {
		unit = (struct unit){ .factor = m->factor, .dimension = DIMENSION_SIZE };
		above = STR("B");
	}
	if (below.ptr && (m = find_multiple(times, below))) {
		unit.factor *= 1e9 / m->factor;
		unit.timed = true;
		below = STR("s");
	}
	append(unit.name, above);
	if (below.ptr) {
		append(unit.name, STR("/"));
		append(unit.name, below);
	}
	return unit;
}

/* Moves the last word of @text to @word, and tells what stood before it. */
static char take_last_word(struct str *text, struct str *word)
{
	size_t len = text->len;

	while (len && !strchr("/_-. ", text->ptr[len - 1]))
		len--;
	*word = str_skip(*text, len);
	text->len = len - !!len;
	return (char)(len ? text->ptr[len - 1] : '\0');
}

bool unit_is_rate(struct str text)
{
	static const char *const unwanted[] = { "err", "fail", "miss", "drop", "fault", "alloc" };
	struct str word, per;
	char separator;

	for (size_t i = 0; i < ARRAY_SIZE(unwanted); i++)
		if (str_find(text, unwanted[i]))
			return false;
	separator = take_last_word(&text, &word);
	if (str_is_among(word, "throughput hz khz mhz ghz fps qps rps tps iops mips flops mflops "
			       "gflops bps kbps mbps gbps") ||
	    str_ends(word, "PerSec") || str_ends(word, "PerSecond"))
		return true;
	if (!find_multiple(times, word) && !str_is_among(word, "minute hour hr"))
		return false;
	if (separator != '/' && str_ends(str_trim(text), "/"))
		separator = '/';
	take_last_word(&text, &per);

	/* "ms/s" is a load. */
	return separator == '/' ? !find_multiple(times, per) : str_is_nocase(per, "per");
}

/* Whole numbers as they are, and others to four figures. */
static int decimals_for(double value)
{
	double size = fabs(value);

	if (size >= 1000 || size == floor(size))
		return 0;
	return size >= 1 ? 3 - (int)log10(size) : 3 - (int)floor(log10(size));
}

struct amount unit_show(const struct unit *unit, double value)
{
	const char *name = unit->name, *per = name + strcspn(name, "/");
	int name_len = (int)(per - name), decimals;
	struct amount a;

	if (unit->dimension != DIMENSION_OTHER) {
		const struct multiple *m = unit->dimension == DIMENSION_TIME ? times : sizes;

		while (m[1].shown && fabs(value) >= m[1].factor)
			m++;
		value /= m->factor;
		name = m->names;
		name_len = (int)strcspn(name, " ");
	}
	decimals = isfinite(value) ? decimals_for(value) : 0;
	if (decimals > 9 || !(fabs(value) < 1e20))
		snprintf(a.text, sizeof(a.text), "%.4g%s%.*s%s", value, *unit->name ? " " : "",
			 name_len, name, per);
	else
		snprintf(a.text, sizeof(a.text), "%.*f%s%.*s%s", decimals, value,
			 *unit->name ? " " : "", name_len, name, per);
	return a;
}
