/* NUnit's XML, of versions 2 and 3, as Unity and Pester write it too. */
#include "formats/xml-tests.h"

static struct str full_name(const struct xml_element *e)
{
	struct str name = xml_attribute(e, "fullname");

	return name.len && xml_is(e, "test-case") ? name : xml_attribute(e, "name");
}

static struct str status_of(const struct xml_element *e)
{
	struct str result = xml_attribute(e, "result");

	if (str_is_among(result, "Inconclusive Explicit") ||
	    (!result.len && str_is_nocase(xml_attribute(e, "executed"), "False")))
		return STR("SKIPPED");
	if (str_is_nocase(result, "Warning") ||
	    (!result.len && !str_is_nocase(xml_attribute(e, "success"), "False")))
		return STR("PASSED");
	if (!outcome_is_known(result) || str_is_among(xml_attribute(e, "label"), "Error Invalid"))
		return outcome_of(result) == OUTCOME_FAILED ? STR("ERROR") : result;
	return result;
}

static struct error *begin_element(void *ctx, struct xml_element *e)
{
	struct xml_tests *t = ctx;
	struct str seconds = xml_attribute(e, "duration");

	if (xml_is(e, "test-suite"))
		return xml_begin_suite(t, e, full_name(e),
				       outcome_of(status_of(e)) == OUTCOME_FAILED);
	if (xml_is(e, "test-case")) {
		TRY(xml_begin_case(t, e, STR(""), full_name(e),
				   seconds.len ? seconds : xml_attribute(e, "time")));
		xml_worsen(t, status_of(e));
	}
	if (e->depth <= t->case_depth + 2 && xml_is(e, "message stack-trace output"))
		xml_add_log(t, e);
	return NULL;
}

static struct error *read_nunit(struct result_file *file)
{
	TRY(xml_tests_read(&(struct xml_tests){ .file = file }, begin_element));
	return result_put_tests(file);
}

static bool probe(const struct file_head *head)
{
	return str_is_among(head->element, "test-run test-results");
}

const struct result_format format_nunit = { "nunit", probe, read_nunit, NULL };
