#include "formats/oeqa-names.h"

#include <ctype.h>

/* No suite has more dots in its name. */
enum { SUITE_DOTS_MAX = 4 };

/* Suites that put process IDs, addresses or temporary paths in the names of their cases. */
static const struct unstable {
	const char *suite, *marker;
	bool word_only; /* the word after the marker varies; otherwise all from the marker on */
} unstable[] = {
	{ "lttng-tools.", "_-_", false }, { "babeltrace.", "_-_", false },
	{ "babeltrace2", "_-_", false },  { "curl.", "__", false },
	{ "dbus.", "__", false },	  { "binutils", "build-st-", true },
	{ "gcc", "/tmp/runtest.", true },
};

struct str oeqa_family(struct str name)
{
	const struct str families[] = {
		STR(PTEST_FAMILY),
		STR("ltpresult"),
		STR("ltpposixresult"),
		STR("ltpstressresult"),
	};

	for (const struct str *f = families; f < families + ARRAY_SIZE(families); f++)
		if (name.len > f->len && name.ptr[f->len] == '.' &&
		    !memcmp(name.ptr, f->ptr, f->len))
			return *f;
	return STR("");
}

/* @name up to its next dot after @prefix, or @prefix itself if there is none. */
static struct str extend(struct str name, struct str prefix)
{
	const char *dot = memchr(name.ptr + prefix.len + 1, '.', name.len - prefix.len - 1);

	return dot ? str_span(name.ptr, dot) : prefix;
}

static bool is_described(const struct test_list *l, struct str suite)
{
	const struct strmap_entry *known = strmap_find(&l->suites, suite);

	return known && ((const struct test_suite *)known->ptr)->described;
}

/* The longest described suite that @name is in; failing that, a guess that keeps "2.0" whole. */
static struct str suite_of(const struct test_list *l, struct str name, struct str family)
{
	struct str prefix = family, best = { 0 }, guess = { 0 };

	for (unsigned dots = 0; dots <= SUITE_DOTS_MAX; dots++) {
		struct str longer = extend(name, prefix);

		if (longer.len == prefix.len)
			break;
		if (is_described(l, longer))
			best = longer;
		if (!dots ||
		    (guess.len == prefix.len && isdigit((uint8_t)name.ptr[prefix.len - 1]) &&
		     isdigit((uint8_t)name.ptr[prefix.len + 1])))
			guess = longer;
		prefix = longer;
	}
	return best.len ? best : guess;
}

/* As with "gcc" and "gcc.target". */
static bool suites_nest(const struct test_list *l)
{
	vec_for_each(suite, &l->suites.entries) {
		struct str name = (*suite)->key, family = oeqa_family(name);

		if (family.len && is_described(l, suite_of(l, name, family)))
			return true;
	}
	return false;
}

static bool is_within(struct str name, const struct test_suite *suite)
{
	return suite && suite->described && name.len > suite->name.len &&
	       name.ptr[suite->name.len] == '.' &&
	       !memcmp(name.ptr, suite->name.ptr, suite->name.len);
}

static void mask_words(struct buf *out, struct str name, const char *marker)
{
	const char *at;

	while ((at = str_find(name, marker))) {
		size_t len = (size_t)(at - name.ptr) + strlen(marker);

		buf_add(out, name.ptr, len);
		buf_putc(out, '*');
		while (len < name.len && isalnum((uint8_t)name.ptr[len]))
			len++;
		name = str_skip(name, len);
	}
	buf_put_str(out, name);
}

static struct error *stabilize(struct test_list *l, struct listed_test *test, struct buf *scratch)
{
	struct str rest = test->name;

	if (!str_eat(&rest, PTEST_FAMILY "."))
		return NULL;
	for (const struct unstable *u = unstable; u < unstable + ARRAY_SIZE(unstable); u++) {
		const char *at;

		if (rest.ptr[0] != u->suite[0] || !str_starts(rest, u->suite))
			continue;
		at = str_find(rest, u->marker);
		if (!at)
			continue;
		if (!u->word_only)
			return test_list_keep(l, &test->name, str_span(test->name.ptr, at));
		buf_clear(scratch);
		mask_words(scratch, test->name, u->marker);
		return scratch->failed ? error_nomem() :
					 test_list_keep(l, &test->name, buf_str(scratch));
	}
	return NULL;
}

struct error *oeqa_settle_names(struct test_list *l)
{
	struct buf scratch = { 0 };
	struct error *err = NULL;
	bool nested = suites_nest(l);

	for (size_t i = 0; !err && i < l->entries.len; i++) {
		struct listed_test *test = &l->entries.items[i];
		struct str family = oeqa_family(test->name);

		/* Tests come suite by suite; a search for each takes an eighth of the reading. */
		if (family.len && !test->suite && i && !nested &&
		    is_within(test->name, test[-1].suite))
			test->suite = test[-1].suite;
		else if (family.len && !test->suite)
			err = test_list_place(l, test, suite_of(l, test->name, family));
		if (!err)
			err = stabilize(l, test, &scratch);
	}
	buf_release(&scratch);
	return err;
}
