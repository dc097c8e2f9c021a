/* JUnit XML, in the dialects of Ant, Surefire, pytest, googletest, CTest and others. */
#include <expat.h>
#include <iconv.h>

#include "base/number.h"
#include "base/utf8.h"
#include "formats/batch.h"
#include "model/outcome.h"

enum { XML_DEPTH_MAX = 128, DECLARATION_MAX = 128 };

struct open_suite {
	struct str name;
	unsigned depth;
	size_t failures_before;
	bool declares_failures;
};

struct junit {
	const struct result_file *file;
	XML_Parser parser;
	struct error *err; /* why a handler stopped the parser */
	struct batch batch;
	VEC(struct open_suite) suites;
	size_t failures;
	unsigned depth;
	unsigned case_depth, text_depth; /* of the open elements of these kinds, or 0 */
	struct buf name, log;
};

static struct str without_namespace(const char *element)
{
	const char *colon = strchr(element, ':');

	return str_from(colon ? colon + 1 : element);
}

static bool is_named(const char *element, const char *name)
{
	return str_is_nocase(without_namespace(element), name);
}

static struct str attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2)
		if (is_named(attributes[0], name))
			return str_from(attributes[1]);
	return STR("");
}

static struct str suite_name(const struct junit *j)
{
	return j->suites.len ? vec_last(&j->suites).name : STR("");
}

static struct error *add_test(struct junit *j, struct str group, struct str name)
{
	struct batch_test *test;

	buf_clear(&j->name);
	if (group.len && !str_eq(group, name))
		buf_printf(&j->name, "%.*s.", STR_ARG(group));
	buf_put_str(&j->name, name);
	test = batch_add(&j->batch, buf_str(&j->name), STR("PASSED"));
	if (!test || j->name.failed)
		return error_nomem();
	return suite_name(j).len ? batch_set_suite(&j->batch, test, suite_name(j)) : NULL;
}

static struct error *worsen(struct junit *j, struct str status)
{
	struct batch_test *test = &vec_last(&j->batch.tests);

	j->failures += outcome_of(status) == OUTCOME_FAILED;
	if (outcome_of(status) <= outcome_of(test->status))
		return NULL;
	return batch_keep(&j->batch, &test->status, outcome_name(status));
}

/* Producers put all sorts of things in these attributes, such as "run". */
static struct error *worsen_if_known(struct junit *j, struct str word)
{
	return outcome_is_known(word) ? worsen(j, word) : NULL;
}

static struct error *begin_case(struct junit *j, const char **attributes)
{
	struct str name = attribute(attributes, "name"), group = attribute(attributes, "classname");

	if (j->case_depth)
		return error_new("one testcase is inside another");
	if (!name.len && !group.len)
		return error_new("a testcase has no name");
	TRY(add_test(j, group.len ? group : suite_name(j), name));
	vec_last(&j->batch.tests).duration = duration_of_seconds(attribute(attributes, "time"));
	j->case_depth = j->depth;
	TRY(worsen_if_known(j, attribute(attributes, "result")));
	return worsen_if_known(j, attribute(attributes, "status"));
}

static struct error *end_case(struct junit *j)
{
	struct str log = str_trim(buf_str(&j->log));

	j->case_depth = 0;
	buf_clear(&j->log);
	TRY(buf_error(&j->log));
	return batch_keep(&j->batch, &vec_last(&j->batch.tests).log, log);
}

/* A failure outside any case, such as in a fixture, is that of a test named for its suite. */
static struct error *fail_suite(struct junit *j)
{
	TRY(add_test(j, STR(""), suite_name(j).len ? suite_name(j) : STR("testsuite")));
	return worsen(j, STR("ERROR"));
}

static bool is_positive(struct str count)
{
	uint64_t value;

	return parse_u64(count, &value) && value;
}

static struct error *begin_suite(struct junit *j, const char **attributes)
{
	struct open_suite suite = {
		.depth = j->depth,
		.failures_before = j->failures,
		.declares_failures = is_positive(attribute(attributes, "failures")) ||
				     is_positive(attribute(attributes, "errors")),
	};

	TRY(batch_keep(&j->batch, &suite.name, attribute(attributes, "name")));
	TRY(batch_check_group(suite.name));
	return vec_push(&j->suites, suite) ? NULL : error_nomem();
}

static struct error *end_suite(struct junit *j)
{
	const struct open_suite *suite = &vec_last(&j->suites);

	if (suite->declares_failures && j->failures == suite->failures_before)
		TRY(fail_suite(j));
	j->suites.len--;
	return NULL;
}

static void begin_text(struct junit *j, struct str message)
{
	j->text_depth = j->depth;
	if (j->log.len)
		buf_putc(&j->log, '\n');
	if (message.len)
		buf_printf(&j->log, "%.*s\n", STR_ARG(message));
}

static struct error *begin_verdict(struct junit *j, struct str status, const char **attributes)
{
	if (!j->case_depth) {
		if (outcome_of(status) != OUTCOME_FAILED)
			return NULL;
		TRY(fail_suite(j));
		j->case_depth = j->depth;
	}
	begin_text(j, attribute(attributes, "message"));
	return worsen(j, str_is(attribute(attributes, "type"), "pytest.xfail") ? STR("XFAIL") :
										 status);
}

static struct error *begin_element(struct junit *j, const char *element, const char **attributes)
{
	if (++j->depth > XML_DEPTH_MAX)
		return error_new("nested deeper than the limit of %d levels", XML_DEPTH_MAX);
	if (is_named(element, "testsuite") || is_named(element, "testsuites"))
		return j->case_depth ? NULL : begin_suite(j, attributes);
	if (j->depth == 1)
		return error_new("not JUnit XML: it starts with <%s>, not <testsuite>", element);
	if (is_named(element, "testcase"))
		return begin_case(j, attributes);
	if (is_named(element, "failure") || is_named(element, "error") ||
	    is_named(element, "skipped"))
		return begin_verdict(j, without_namespace(element), attributes);
	if (j->case_depth && (is_named(element, "system-out") || is_named(element, "system-err")))
		begin_text(j, STR(""));
	return NULL;
}

static struct error *end_element(struct junit *j)
{
	unsigned depth = j->depth--;

	if (depth == j->text_depth)
		j->text_depth = 0;
	if (depth == j->case_depth)
		return end_case(j);
	return j->suites.len && depth == vec_last(&j->suites).depth ? end_suite(j) : NULL;
}

static void stop_on(struct junit *j, struct error *err)
{
	j->err = err;
	if (err)
		XML_StopParser(j->parser, XML_FALSE);
}

static void on_start(void *ctx, const char *element, const char **attributes)
{
	struct junit *j = ctx;

	if (!j->err)
		stop_on(j, begin_element(j, element, attributes));
}

static void on_end(void *ctx, const char *element UNUSED)
{
	struct junit *j = ctx;

	if (!j->err)
		stop_on(j, end_element(j));
}

static void on_text(void *ctx, const char *text, int len)
{
	struct junit *j = ctx;

	if (j->text_depth && !j->file->skip_logs)
		buf_add(&j->log, text, (size_t)len);
}

static void on_doctype(void *ctx, const char *name UNUSED, const char *system UNUSED,
		       const char *public UNUSED, int has_declarations)
{
	if (has_declarations)
		stop_on(ctx, error_new("a DOCTYPE with declarations is not read; remove it"));
}

/* Teaches expat the encodings of one byte a character, such as windows-1252. */
static int on_encoding(void *ctx UNUSED, const char *name, XML_Encoding *info)
{
	iconv_t converter = iconv_open("WCHAR_T", name);

	if ((intptr_t)converter == -1)
		return XML_STATUS_ERROR;
	for (size_t i = 0; i < ARRAY_SIZE(info->map); i++) {
		wchar_t code = 0;
		char byte = (char)i, *in = &byte, *out = (char *)&code;
		size_t in_len = 1, out_len = sizeof(code);

		iconv(converter, &in, &in_len, &out, &out_len);
		info->map[i] = out_len ? -1 : (int)code;
	}
	iconv_close(converter);
	return XML_STATUS_OK;
}

/* Input that was UTF-16 arrives as UTF-8, whatever it declares. Tools also mislabel the latter. */
static const char *true_encoding(struct str head)
{
	char declaration[DECLARATION_MAX] = "";

	if (str_starts(head, UTF8_BOM))
		return "UTF-8";
	memcpy(declaration, head.ptr, MIN(head.len, sizeof(declaration) - 1));
	return strcasestr(declaration, "utf-16") ? "UTF-8" : NULL;
}

static struct error *parse(struct junit *j, struct str text, unsigned long first_line)
{
	XML_SetUserData(j->parser, j);
	XML_SetElementHandler(j->parser, on_start, on_end);
	XML_SetCharacterDataHandler(j->parser, on_text);
	XML_SetStartDoctypeDeclHandler(j->parser, on_doctype);
	XML_SetUnknownEncodingHandler(j->parser, on_encoding, NULL);
	if (XML_Parse(j->parser, text.ptr, (int)text.len, XML_TRUE) == XML_STATUS_OK)
		return batch_emit_run(&j->batch, j->file, "junit", NULL);
	if (!j->err)
		j->err = error_new("not valid XML: %s",
				   XML_ErrorString(XML_GetErrorCode(j->parser)));
	return result_locate(j->file, first_line + XML_GetCurrentLineNumber(j->parser), j->err);
}

struct error *read_junit(const struct result_file *file)
{
	struct junit j = { .file = file };
	struct str text, xml;
	const char *encoding;
	struct error *err;

	TRY(input_peek(file->in, DECLARATION_MAX, &text));
	encoding = true_encoding(text);
	TRY(input_slurp(file->in, RESULT_FILE_MAX, &text));
	xml = str_trim(text);
	j.parser = XML_ParserCreate(encoding);
	if (!j.parser)
		return error_nomem();
	err = parse(&j, xml, str_count(str_span(text.ptr, xml.ptr), '\n'));
	XML_ParserFree(j.parser);
	batch_release(&j.batch);
	vec_release(&j.suites);
	buf_release(&j.name);
	buf_release(&j.log);
	return err;
}
