#include "report/junit.h"

#include <inttypes.h>

#include "base/escape.h"
#include "formats/oeqa-names.h"
#include "oeqa/logs.h"
#include "source/save.h"

#define LOG_DIR "test-logs"

enum case_result { CASE_PASSED, CASE_SKIPPED, CASE_FAILURE, CASE_ERROR, CASE_RESULTS };

/* An element in the making. Its counts stand in its start tag, so its content waits here. */
struct group {
	struct buf content;
	uint64_t counts[CASE_RESULTS], duration;
};

struct junit_case {
	struct str classname, name, message, output;
	enum case_result result;
	uint64_t duration;
};

struct junit {
	const struct str *dir;
	bool logs_by_run; /* several runs have ptests */
	struct buf message, path, output;
};

static enum case_result result_of(struct str status)
{
	if (outcome_of(status) == OUTCOME_FAILED)
		return str_is(status, "ERROR") ? CASE_ERROR : CASE_FAILURE;
	return outcome_of(status) == OUTCOME_SKIPPED ? CASE_SKIPPED : CASE_PASSED;
}

static void put_attribute(struct buf *out, const char *key, struct str value)
{
	buf_printf(out, " %s=\"", key);
	escape_xml(out, value);
	buf_putc(out, '"');
}

static void put_time(struct buf *out, uint64_t duration)
{
	buf_printf(out, " time=\"%" PRIu64 ".%03" PRIu64 "\"", duration / NSEC_PER_SEC,
		   duration % NSEC_PER_SEC / NSEC_PER_MSEC);
}

/* Keeps the lines, so that the file can be read as it is. */
static void put_lines(struct buf *out, struct str text)
{
	struct str line;

	while (str_split(&text, '\n', &line)) {
		escape_xml(out, line);
		if (text.ptr)
			buf_putc(out, '\n');
	}
}

static void add_case(struct group *g, struct junit_case c)
{
	static const char *const elements[] = { NULL, "skipped", "failure", "error" };
	struct buf *out = &g->content;
	struct str rest = str_trim(c.message), first = STR("");

	g->counts[c.result]++;
	g->duration += c.duration;
	buf_puts(out, "<testcase");
	put_attribute(out, "classname", c.classname);
	put_attribute(out, "name", c.name);
	put_time(out, c.duration);
	buf_putc(out, '>');
	if (c.result != CASE_PASSED) {
		str_line(&rest, &first);
		buf_printf(out, "<%s", elements[c.result]);
		put_attribute(out, "message", first);
		buf_putc(out, '>');
		put_lines(out, rest.len ? c.message : STR(""));
		buf_printf(out, "</%s>", elements[c.result]);
	}
	if (c.output.len) {
		buf_puts(out, "<system-out>");
		put_lines(out, c.output);
		buf_puts(out, "</system-out>");
	}
	buf_puts(out, c.result || c.output.len ? "\n</testcase>\n" : "</testcase>\n");
}

static uint64_t count_cases(const struct group *g)
{
	uint64_t count = 0;

	for (enum case_result v = 0; v < CASE_RESULTS; v++)
		count += g->counts[v];
	return count;
}

/* Appends @g to @out as an @element, and releases it. */
static void put_group(struct buf *out, struct group *g, const char *element, struct str name)
{
	buf_printf(out, "<%s", element);
	if (name.ptr)
		put_attribute(out, "name", name);
	buf_printf(out,
		   " tests=\"%" PRIu64 "\" failures=\"%" PRIu64 "\" errors=\"%" PRIu64
		   "\" skipped=\"%" PRIu64 "\"",
		   count_cases(g), g->counts[CASE_FAILURE], g->counts[CASE_ERROR],
		   g->counts[CASE_SKIPPED]);
	put_time(out, g->duration);
	buf_puts(out, ">\n");
	buf_put_str(out, buf_str(&g->content));
	buf_printf(out, "</%s>\n", element);
	out->failed |= g->content.failed;
	buf_release(&g->content);
}

static void add_suite(struct group *parent, struct group *suite, struct str name)
{
	for (enum case_result v = 0; v < CASE_RESULTS; v++)
		parent->counts[v] += suite->counts[v];
	parent->duration += suite->duration;
	put_group(&parent->content, suite, "testsuite", name);
}

static bool is_ptest(const struct test_suite *suite)
{
	return suite && str_is(oeqa_family(suite->name), PTEST_FAMILY);
}

static void add_tests(struct group *g, const struct run *run, struct str classname)
{
	vec_for_each(test, &run->tests.kept) {
		struct junit_case c = { .classname = classname,
					.name = test_reported(test),
					.message = test->result->log,
					.result = result_of(test->result->status),
					.duration = test->result->duration };
		const char *dot = memrchr(c.name.ptr, '.', strcspn(c.name.ptr, "[( "));

		if (is_ptest(test->result->suite))
			continue;

		/* Undo the joining of class and name by which JUnit was read. */
		if (str_is(run->source, "junit")) {
			c.classname = dot ? str_span(c.name.ptr, dot) : c.name;
			c.name = dot ? str_skip(c.name, c.classname.len + 1) : c.name;
		}
		add_case(g, c);
	}
}

/* The result of a whole ptest suite. The reasons go to j->message. */
static enum case_result judge(struct junit *j, const struct run *run,
			      const struct test_suite *suite)
{
	enum case_result worst = CASE_PASSED;

	buf_clear(&j->message);
	if (suite->timeout)
		buf_puts(&j->message, "timed out\n");
	if (suite->tally.failed)
		buf_printf(&j->message, "%" PRIu64 " of %" PRIu64 " failed\n", suite->tally.failed,
			   test_tally_total(suite->tally));
	for (size_t i = 0; suite->tally.failed && i < run->tests.kept.len; i++) {
		const struct test *test = &run->tests.kept.items[i];

		if (test->result->suite == suite &&
		    result_of(test->result->status) >= CASE_FAILURE) {
			worst = MAX(worst, result_of(test->result->status));
			buf_printf(&j->message, "%s: %s\n", test->result->status.ptr,
				   test_reported(test).ptr);
		}
	}
	if (suite->status)
		buf_printf(&j->message, "exit status %" PRId64 "\n", suite->status);
	if (worst)
		return worst;
	if (suite->timeout || (suite->status && !test_tally_total(suite->tally)))
		return CASE_ERROR;
	if (suite->tally.passed)
		return CASE_PASSED;
	buf_puts(&j->message, suite->tally.skipped ? "all its tests were skipped" : "no results");
	return CASE_SKIPPED;
}

static struct error *attach(struct junit *j, const struct run *run, const struct test_suite *suite)
{
	buf_clear(&j->path);
	buf_printf(&j->path, "%.*s" LOG_DIR "/", STR_ARG(*j->dir));
	if (j->logs_by_run && run->id.len) {
		escape_file_name(&j->path, run->id);
		buf_putc(&j->path, '/');
	}
	logs_file_name(&j->path, suite->name);
	TRY(buf_error(&j->path));
	buf_clear(&j->output);
	buf_printf(&j->output, "[[ATTACHMENT|%.*s]]",
		   STR_ARG(str_skip(buf_str(&j->path), j->dir->len)));
	return save_file(buf_cstr(&j->path), suite->log);
}

static struct error *add_ptest(struct junit *j, struct group *g, const struct run *run,
			       const struct test_suite *suite)
{
	struct junit_case c = { .classname = STR("ptest"),
				.name = str_skip(suite->name, strlen(PTEST_FAMILY ".")),
				.result = judge(j, run, suite),
				.duration = suite->duration };

	c.message = buf_str(&j->message);
	if (j->dir && suite->log.len) {
		TRY(attach(j, run, suite));
		c.output = buf_str(&j->output);
	} else if (c.result >= CASE_FAILURE) {
		c.output = suite->log;
	}
	add_case(g, c);
	return error_worst(buf_error(&j->message), buf_error(&j->output));
}

static bool has_ptests(const struct run *run)
{
	for (size_t i = 0; i < strmap_len(&run->tests.suites); i++)
		if (is_ptest(tests_suite(&run->tests, i)))
			return true;
	return false;
}

static struct error *add_run(struct junit *j, struct group *all, const struct run *run)
{
	struct group whole = { 0 }, images = { 0 }, packages = { 0 };
	struct error *err = NULL;

	if (str_is(run->source, "oeqa")) {
		add_tests(&images, run, STR("testimage"));
		add_suite(&whole, &images, STR("Image Tests"));
	} else {
		add_tests(&whole, run, run->id);
	}
	for (size_t i = 0; !err && i < strmap_len(&run->tests.suites); i++)
		if (is_ptest(tests_suite(&run->tests, i)))
			err = add_ptest(j, &packages, run, tests_suite(&run->tests, i));
	if (has_ptests(run))
		add_suite(&whole, &packages, STR("Package Tests"));
	add_suite(all, &whole, run->id);
	return err;
}

struct error *render_junit(struct buf *out, const struct measured *m, const struct str *dir)
{
	struct junit j = { .dir = dir };
	struct group all = { 0 };
	struct error *err = NULL;
	size_t with_ptests = 0;

	vec_for_each(run, &m->tested)
		with_ptests += has_ptests(*run);
	j.logs_by_run = with_ptests > 1;
	for (size_t i = 0; !err && i < m->tested.len; i++)
		err = add_run(&j, &all, m->tested.items[i]);
	buf_puts(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	put_group(out, &all, "testsuites", (struct str){ 0 });
	buf_release(&j.message);
	buf_release(&j.path);
	buf_release(&j.output);
	return err ? err : buf_error(out);
}
