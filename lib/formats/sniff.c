#include "formats/sniff.h"

#include <ctype.h>

#include "base/json.h"
#include "base/utf8.h"
#include "formats/colour.h"
#include "stream/binary.h"

/* How much chatter may come before the first line that tells. */
#define SNIFF_MAX MIB

struct json_sniffer {
	enum result_format format;
	enum result_format if_members_fit; /* what the open outermost member suggests */
	bool has_members;
};

static bool is_one_of(struct str key, const char *words)
{
	struct str rest = str_from(words), word;

	while (str_word(&rest, &word))
		if (str_eq(key, word))
			return true;
	return false;
}

static struct error *on_json(void *ctx, const struct json_event *event)
{
	static const struct {
		const char *member, *keys; /* of the outermost object, and of what is in it */
		enum result_format format;
	} clues[] = {
		{ "results", "command times", RESULT_HYPERFINE },
		{ "benchmarks", "run_name run_type real_time cpu_time", RESULT_GOOGLE_BENCHMARK },
		{ "tests", "measurements", RESULT_BUILDPERF },
	};
	struct json_sniffer *s = ctx;

	s->has_members |= event->depth > 0;
	if (event->depth == 1)
		s->if_members_fit = RESULT_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(clues); i++) {
		if (event->depth == 1 && str_is(event->key, clues[i].member))
			s->if_members_fit = clues[i].format;
		if (event->depth == 3 && s->if_members_fit == clues[i].format &&
		    is_one_of(event->key, clues[i].keys))
			s->format = clues[i].format;
	}
	if (event->depth == 1 && str_is(event->key, "tester_host"))
		s->format = RESULT_BUILDPERF;
	if (event->depth == 2 && event->type == JSON_OBJECT &&
	    is_one_of(event->key, "configuration result"))
		s->format = RESULT_OEQA;
	return s->format ? error_of(ERROR_NEGATIVE, "told") : NULL;
}

static struct error *sniff_json(const char *name, struct str head, bool whole,
				enum result_format *format)
{
	struct json_sniffer s = { 0 };
	struct json_parser *parser = json_parser_new(name, on_json, &s);
	struct error *err = parser ? json_parser_feed(parser, head) : error_nomem();

	if (!err && whole)
		err = json_parser_finish(parser);
	json_parser_free(parser);
	*format = err || s.has_members ? s.format : RESULT_OEQA;
	if (!s.format)
		return err;
	error_free(err);
	return NULL;
}

/* By the first element. If XML has none, the JUnit reader will say what is wrong. */
static enum result_format sniff_xml(struct str text)
{
	bool declared = str_starts(text, "<?") || str_starts(text, "<!");
	const char *at;

	while ((at = memchr(text.ptr, '<', text.len))) {
		struct str name;

		text = str_span(at + 1, text.ptr + text.len);
		if (str_starts(text, "!--") &&
		    (at = memmem(text.ptr, text.len, "-->", strlen("-->"))))
			text = str_span(at, text.ptr + text.len);
		if (text.len && !isalpha((uint8_t)text.ptr[0]))
			continue;
		if (!memchr(text.ptr, '>', text.len))
			return RESULT_JUNIT;
		name = (struct str){ text.ptr, MIN(text.len, strlen("testsuite")) };
		return str_is_nocase(name, "testsuite") ? RESULT_JUNIT : RESULT_UNKNOWN;
	}
	return declared ? RESULT_JUNIT : RESULT_UNKNOWN;
}

static bool is_record(struct str line)
{
	struct str type, field;

	str_split(&line, '\t', &type);
	if (!str_split(&line, '\t', &field))
		return schema_type(type) != REC_UNKNOWN;
	return schema_type(type) != REC_UNKNOWN ||
	       (schema_is_type_name(type) && memchr(field.ptr, '=', field.len));
}

static bool starts_with_digit(struct str text)
{
	return text.len && isdigit((uint8_t)text.ptr[0]);
}

static bool is_tap(struct str line)
{
	struct str word;

	if (str_starts(line, "TAP version ") || str_starts(line, "KTAP version ") ||
	    str_starts(line, "Bail out!"))
		return true;
	if (str_eat(&line, "1.."))
		return starts_with_digit(line);
	if (!str_word(&line, &word) || (str_is_nocase(word, "not") && !str_word(&line, &word)))
		return false;
	line = str_trim(line);
	return str_is_nocase(word, "ok") && (starts_with_digit(line) || str_starts(line, "- "));
}

static enum result_format sniff_line(struct str line)
{
	struct str name;

	if (str_starts(line, "START: ptest-runner") ||
	    (str_starts(line, "BEGIN: ") && memmem(line.ptr, line.len, "/ptest", strlen("/ptest"))))
		return RESULT_PTEST_LOG;
	if (is_tap(line))
		return RESULT_TAP;
	if (str_starts(line, "goos: "))
		return RESULT_GO_BENCH;
	if (str_starts(line, "Benchmark") && str_word(&line, &name) &&
	    starts_with_digit(str_trim(line)) && memmem(line.ptr, line.len, "/op", strlen("/op")))
		return RESULT_GO_BENCH;
	return RESULT_UNKNOWN;
}

static struct error *sniff_lines(struct str text, enum result_format *format)
{
	struct buf plain = { 0 };
	struct error *err = strip_colour(&plain, &text);
	struct str line;

	while (!err && !*format && str_line(&text, &line))
		*format = sniff_line(line);
	buf_release(&plain);
	return err;
}

/* The first line that is neither blank nor a comment. */
static bool first_line(struct str text, struct str *line)
{
	while (str_line(&text, line))
		if (str_trim(*line).len && line->ptr[0] != '#')
			return true;
	return false;
}

/* Lends @want bytes or more, if there are as many, without a byte order mark. */
static struct error *peek(struct input *in, size_t want, struct str *head, bool *whole)
{
	TRY(input_peek(in, want, head));
	*whole = head->len < want;
	str_eat(head, UTF8_BOM);
	return NULL;
}

struct error *result_sniff(struct input *in, enum result_format *format)
{
	struct str head = STR(""), line;
	bool whole = false, found = false;

	*format = RESULT_STREAM;
	for (size_t want = 1; !found && !whole && head.len < SNIFF_MAX;
	     want = head.len + sizeof(UTF8_BOM)) {
		TRY(peek(in, want, &head, &whole));
		if (head.len && is_frame_tag(head.ptr[0]))
			return NULL;
		found = first_line(head, &line) &&
			(whole || line.ptr + line.len < head.ptr + head.len);
	}
	if (first_line(head, &line) && is_record(line))
		return NULL;

	TRY(peek(in, SNIFF_MAX, &head, &whole));
	*format = first_line(head, &line) ? RESULT_UNKNOWN : RESULT_EMPTY;
	if (str_starts(str_trim(head), "{"))
		return sniff_json(input_name(in), head, whole, format);
	if (str_starts(str_trim(head), "<"))
		*format = sniff_xml(str_trim(head));
	return *format ? NULL : sniff_lines(head, format);
}

struct error *result_read(const struct result_file *file, enum result_format format)
{
	static struct error *(*const readers[])(const struct result_file *) = {
		[RESULT_BUILDPERF] = read_buildperf,
		[RESULT_GO_BENCH] = read_go_bench,
		[RESULT_GOOGLE_BENCHMARK] = read_google_benchmark,
		[RESULT_HYPERFINE] = read_hyperfine,
		[RESULT_JUNIT] = read_junit,
		[RESULT_OEQA] = read_oeqa,
		[RESULT_PTEST_LOG] = read_ptest_log,
		[RESULT_TAP] = read_tap,
	};

	return readers[format](file);
}
