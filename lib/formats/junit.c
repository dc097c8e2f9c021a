/* JUnit XML, in the dialects of Ant, Surefire, pytest, googletest, CTest and others. */
#include "base/number.h"
#include "formats/xml-tests.h"

/* A flaky one is a failure before the pass. A rerun is one more failure. */
#define RETRIES "flakyFailure flakyError rerunFailure rerunError rerun"

static bool counts_any(const struct xml_element *e, const char *attribute)
{
	uint64_t count;

	return parse_u64(xml_attribute(e, attribute), &count) && count;
}

static struct error *begin_case(struct xml_tests *t, const struct xml_element *e)
{
	struct str group = xml_attribute(e, "classname"), name = xml_attribute(e, "name");

	if (!name.len && !group.len)
		name = STR("unnamed");
	TRY(xml_begin_case(t, e, group.len ? group : xml_suite_name(t), name,
			   xml_attribute(e, "time")));
	xml_worsen(t, xml_attribute(e, "result"));
	xml_worsen(t, xml_attribute(e, "status"));
	return NULL;
}

static struct error *begin_element(void *ctx, struct xml_element *e)
{
	struct xml_tests *t = ctx;

	if (xml_is(e, "testcase"))
		return begin_case(t, e);
	if (xml_is(e, "testsuite testsuites"))
		return xml_begin_suite(t, e, xml_attribute(e, "name"),
				       counts_any(e, "failures") || counts_any(e, "errors"));
	if (!t->case_depth && xml_is(e, "failure error"))
		TRY(xml_fail_suite(t, e));
	if (!t->case_depth)
		return NULL;
	if (xml_is(e, "failure error skipped")) {
		xml_worsen(t, str_is(xml_attribute(e, "type"), "pytest.xfail") ? STR("XFAIL") :
										 e->name);
		xml_add_log(t, e);
	} else if (e->depth == t->case_depth + 1 && xml_is(e, RETRIES " system-out system-err")) {
		test_list_last(&t->file->tests)->retries += xml_is(e, RETRIES);
		xml_add_log(t, e);
	}
	return NULL;
}

static struct error *read_junit(struct result_file *file)
{
	TRY(xml_tests_read(&(struct xml_tests){ .file = file }, begin_element));
	return result_put_tests(file);
}

static bool probe(const struct file_head *head)
{
	return str_is_among(head->element, "testsuite testsuites");
}

const struct result_format format_junit = { "junit", probe, read_junit, NULL };
