/* Numbers, escapes, base64, JSON and options. */
#include <stdio.h>

#include "base/base64.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "base/options.h"
#include "base/random.h"
#include "base/utf8.h"
#include "harness/unit.h"

TEST(numbers_are_spelt_as_printf_spells_them)
{
	struct random random = { 1 };
	char ours[NUMBER_MAX], theirs[NUMBER_MAX];

	for (unsigned i = 0; i < 20000; i++) {
		uint64_t n = random_next(&random) >> i % 64;

		snprintf(theirs, sizeof(theirs), "%" PRIu64, n);
		CHECK_STR(str_span(ours, format_u64(ours, n)), theirs);
		snprintf(theirs, sizeof(theirs), "%" PRId64, (int64_t)~n);
		CHECK_STR(str_span(ours, format_i64(ours, (int64_t)~n)), theirs);
		snprintf(theirs, sizeof(theirs), "0x%" PRIx64, n);
		CHECK_STR(str_span(ours, format_hex(ours, n)), theirs);
	}
	CHECK_STR(str_span(ours, format_real(ours, 0.1)), "0.1");
}

TEST(numbers_out_of_range_are_refused)
{
	uint64_t u;
	int64_t i;
	double d;

	CHECK(parse_u64(STR("18446744073709551615"), &u) && u == UINT64_MAX);
	CHECK(parse_u64(STR("010"), &u) && u == 10);
	CHECK(!parse_u64(STR("18446744073709551616"), &u));
	CHECK(!parse_u64(STR("0x10000000000000000"), &u));
	CHECK(!parse_u64(STR(""), &u) && !parse_u64(STR("0x"), &u) && !parse_u64(STR("-1"), &u));
	CHECK(parse_i64(STR("-9223372036854775808"), &i) && i == INT64_MIN);
	CHECK(!parse_i64(STR("9223372036854775808"), &i));
	CHECK(!parse_real(STR("nan"), &d) && !parse_real(STR("1,5"), &d));
	CHECK(parse_duration(STR("0.25"), &u) && u == 250 * NSEC_PER_MSEC);
	CHECK(parse_duration(STR("3ms"), &u) && u == 3 * NSEC_PER_MSEC);
	CHECK(!parse_duration(STR("1e30"), &u) && !parse_duration(STR("-1"), &u));
}

static void check_escape(void (*escape)(struct buf *, struct str), const char *text,
			 const char *want)
{
	struct buf out = { 0 };

	escape(&out, str_from(text));
	CHECK_STR(buf_str(&out), want);
	buf_release(&out);
}

TEST(text_stays_text)
{
	check_escape(escape_value, "a\\;\t\n\r\xc3\xa9\xff", "a\\\\;\\t\\n\\x0d\xc3\xa9\\xff");
	check_escape(escape_item, "a;b", "a\\x3bb");
	check_escape(escape_terminal, "\033[2J\xc2\x9b\\", "\\x1b[2J\\xc2\\x9b\\");
	check_escape(escape_json, "</b>\"\001\xff", "\"\\u003c/b\\u003e\\\"\\u0001\xef\xbf\xbd\"");
	check_escape(escape_xml, "]]><a b='&'>\001", "]]&gt;&lt;a b=&#39;&amp;&#39;&gt;\\x01");
	check_escape(escape_markdown, "a|b <i> *c*\n", "a\\|b \\<i\\> \\*c\\*\\n");
	check_escape(escape_terminal, "a\u202eb\u202c", "a\\xe2\\x80\\xaeb\\xe2\\x80\\xac");
	check_escape(escape_markdown, "\u2067\u05d0\u2069", "\\xe2\\x81\\xa7\u05d0\\xe2\\x81\\xa9");
	check_escape(escape_json, "\u202e\u202c", "\"\\u202e\\u202c\"");
	check_escape(escape_file_name, "../-a b%", "%2E.%2F-a%20b%25");
}

TEST(a_spreadsheet_gets_numbers_but_no_formula)
{
	check_escape(escape_cell, "=1+1", "'=1+1");
	check_escape(escape_cell, "-1+cmd|x", "'-1+cmd|x");
	check_escape(escape_cell, "@SUM(A1)", "'@SUM(A1)");
	check_escape(escape_cell, "\"=1\"", "'\"=1\"");
	check_escape(escape_cell, "\t=1", "\\t=1");
	check_escape(escape_cell, "-1.5e+03", "-1.5e+03");
	check_escape(escape_cell, "+2.50", "+2.50");
	check_escape(escape_cell, "-", "-");
}

TEST(width_is_that_of_a_terminal)
{
	CHECK_EQ(utf8_width(STR("e\u0301\u4e16\u26a1\u0e34\xff")), 1 + 2 + 2 + 1);
}

TEST(base64_matches_rfc_4648)
{
	char out[8];
	size_t len;

	check_escape(base64_encode, "f", "Zg==");
	check_escape(base64_encode, "fooba", "Zm9vYmE=");
	check_escape(base64_encode, "foobar", "Zm9vYmFy");
	CHECK(base64_decode(STR("Zm9vYg"), out, &len) && len == 4 && !memcmp(out, "foob", 4));
	CHECK(!base64_decode(STR("Zm9*"), out, &len) && !base64_decode(STR("Zm9vY"), out, &len));
}

TEST(json_keeps_large_numbers_and_lines)
{
	struct arena arena = { 0 };
	struct buf deep = { 0 };
	const struct json *root;
	uint64_t n;

	CHECK_OK(json_parse("f", STR("{\"a\": [1,\r\n{}],\n\"z\": 18433473881008870804}"), &arena,
			    &root));
	CHECK(json_u64(json_get(root, "z"), &n) && n == UINT64_C(18433473881008870804));
	CHECK_EQ(json_get(root, "z")->line, 3);
	CHECK(!json_get(json_get(root, "absent"), "deeper"));
	CHECK_ERROR(json_parse("f", STR("{\n\"a\": nope}"), &arena, &root), "f: line 2: not valid");
	CHECK_ERROR(json_parse("f", STR("[1,\n2"), &arena, &root), "f: line 2: not valid");

	buf_repeat(&deep, '[', 100000);
	CHECK_ERROR(json_parse("f", buf_str(&deep), &arena, &root), "limit of 128 levels");
	buf_release(&deep);
	arena_release(&arena);
}

TEST(options_mix_with_operands_until_two_dashes)
{
	const char *name = NULL;
	uint64_t count = 0;
	bool all = false;
	const struct option_spec table[] = {
		OPT_FLAG('a', "all", &all, "all"),
		OPT_NUMBER('c', "count", "N", &count, 1, 9, "count"),
		OPT_STRING(0, "name", "NAME", &name, "name"),
		OPT_END,
	};
	const struct option_spec *const tables[] = { table, NULL };
	char *args[] = { "one", "-ac3", "--name=-x", "-", "--", "--all", NULL };

	CHECK_OK(options_parse(tables, args, false));
	CHECK(all && count == 3 && !strcmp(name, "-x"));
	CHECK(!strcmp(args[0], "one") && !strcmp(args[1], "-") && !strcmp(args[2], "--all"));
	CHECK(!args[3]);
	CHECK_ERROR(options_parse(tables, (char *[]){ "--al", NULL }, false),
		    "unknown option --al");
	CHECK_ERROR(options_parse(tables, (char *[]){ "-c", "10", NULL }, false), "from 1 to 9");
	CHECK_ERROR(options_parse(tables, (char *[]){ "--name", NULL }, false), "needs its NAME");
}
