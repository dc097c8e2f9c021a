/* JUnit XML, in the dialects of Ant, Surefire, pytest, googletest, CTest and others. */
#include "base/number.h"
#include "formats/xml.h"

struct open_suite {
	struct str name;
	unsigned depth;
	size_t failures_before;
	bool declares_failures;
};

struct junit_reader {
	struct result_file *file;
	VEC(struct open_suite) suites;
	size_t failures;
	unsigned case_depth; /* of the open one, or 0 */
	struct buf name, log;
};

static struct str suite_name(const struct junit_reader *j)
{
	return j->suites.len ? vec_last(&j->suites).name : STR("");
}

static struct test *last_test(const struct junit_reader *j)
{
	return test_list_last(&j->file->tests);
}

static struct error *add_test(struct junit_reader *j, struct str group, struct str name)
{
	buf_clear(&j->name);
	if (group.len && !str_eq(group, name))
		buf_printf(&j->name, "%.*s.", STR_ARG(group));
	buf_put_str(&j->name, name);
	TRY(buf_error(&j->name));
	TRY(test_list_add(&j->file->tests, buf_str(&j->name), STR("PASSED")));
	return test_list_place(&j->file->tests, last_test(j), suite_name(j));
}

/* Producers put all sorts of things where a status may stand, such as "run". */
static void worsen(struct junit_reader *j, struct str status)
{
	if (!outcome_is_known(status))
		return;
	j->failures += outcome_of(status) == OUTCOME_FAILED;
	if (outcome_of(status) > outcome_of(last_test(j)->status))
		last_test(j)->status = outcome_name(status);
}

static struct error *begin_case(struct junit_reader *j, const struct xml_element *e)
{
	struct str name = xml_attribute(e, "name"), group = xml_attribute(e, "classname");

	if (j->case_depth)
		return error_new("one testcase is inside another");
	TRY(add_test(j, group.len ? group : suite_name(j),
		     name.len || group.len ? name : STR("unnamed")));
	last_test(j)->has_duration =
		parse_seconds(xml_attribute(e, "time"), &last_test(j)->duration);
	j->case_depth = e->depth;
	worsen(j, xml_attribute(e, "result"));
	worsen(j, xml_attribute(e, "status"));
	return NULL;
}

/* A failure outside any case, such as in a fixture, is that of a test named for its suite. */
static struct error *fail_suite(struct junit_reader *j)
{
	TRY(add_test(j, STR(""), suite_name(j).len ? suite_name(j) : STR("testsuite")));
	worsen(j, STR("ERROR"));
	return NULL;
}

static bool is_positive(struct str count)
{
	uint64_t value;

	return parse_u64(count, &value) && value;
}

static struct error *begin_suite(struct junit_reader *j, const struct xml_element *e)
{
	struct open_suite suite = {
		.depth = e->depth,
		.failures_before = j->failures,
		.declares_failures = is_positive(xml_attribute(e, "failures")) ||
				     is_positive(xml_attribute(e, "errors")),
	};

	TRY(check_group_name(xml_attribute(e, "name")));
	TRY(test_list_keep(&j->file->tests, &suite.name, xml_attribute(e, "name")));
	return vec_push(&j->suites, suite) ? NULL : error_nomem();
}

static void begin_log(struct junit_reader *j, struct xml_element *e)
{
	struct str message = xml_attribute(e, "message");

	if (j->file->skip_logs)
		return;
	e->text = &j->log;
	if (j->log.len)
		buf_putc(&j->log, '\n');
	if (message.len)
		buf_printf(&j->log, "%.*s\n", STR_ARG(message));
}

static struct error *begin_verdict(struct junit_reader *j, struct xml_element *e)
{
	if (!j->case_depth) {
		if (xml_is(e, "skipped"))
			return NULL;
		TRY(fail_suite(j));
		j->case_depth = e->depth;
	}
	begin_log(j, e);
	worsen(j, str_is(xml_attribute(e, "type"), "pytest.xfail") ? STR("XFAIL") : e->name);
	return NULL;
}

/* A flaky one is a failure before the pass. A rerun is one more failure, whichever came last. */
static bool is_retry(const struct xml_element *e)
{
	return xml_is(e, "flakyFailure") || xml_is(e, "flakyError") || xml_is(e, "rerunFailure") ||
	       xml_is(e, "rerunError") || xml_is(e, "rerun");
}

static struct error *begin_element(void *ctx, struct xml_element *e)
{
	struct junit_reader *j = ctx;

	if (xml_is(e, "testsuite") || xml_is(e, "testsuites"))
		return j->case_depth ? NULL : begin_suite(j, e);
	if (xml_is(e, "testcase"))
		return begin_case(j, e);
	if (xml_is(e, "failure") || xml_is(e, "error") || xml_is(e, "skipped"))
		return begin_verdict(j, e);
	if (!j->case_depth || e->depth != j->case_depth + 1)
		return NULL;
	last_test(j)->retries += is_retry(e);
	if (is_retry(e) || xml_is(e, "system-out") || xml_is(e, "system-err"))
		begin_log(j, e);
	return NULL;
}

static struct error *end_element(void *ctx, struct xml_element *e)
{
	struct junit_reader *j = ctx;
	const struct open_suite *suite = j->suites.len ? &vec_last(&j->suites) : NULL;

	if (e->depth == j->case_depth) {
		struct str log = str_trim(buf_str(&j->log));

		j->case_depth = 0;
		buf_clear(&j->log);
		return test_list_keep(&j->file->tests, &last_test(j)->log, log);
	}
	if (!suite || e->depth != suite->depth)
		return NULL;
	if (suite->declares_failures && j->failures == suite->failures_before)
		TRY(fail_suite(j));
	j->suites.len--;
	return NULL;
}

static struct error *read_junit(struct result_file *file)
{
	struct junit_reader j = { .file = file };
	struct error *err = xml_read(file, begin_element, end_element, &j);

	vec_release(&j.suites);
	buf_release(&j.name);
	buf_release(&j.log);
	return err ? err : result_put_tests(file);
}

static bool probe(const struct file_head *head)
{
	return str_is_nocase(head->element, "testsuite") ||
	       str_is_nocase(head->element, "testsuites");
}

const struct result_format format_junit = { "junit", probe, read_junit, NULL };
