/* The XML of xUnit.net, from version 2. */
#include "formats/xml-tests.h"

static struct error *begin_element(void *ctx, struct xml_element *e)
{
	struct xml_tests *t = ctx;
	struct str name = xml_attribute(e, "name"), result = xml_attribute(e, "result");

	if (xml_is(e, "assembly")) {
		/* Its name is a path, of any system. */
		for (struct str rest = str_basename(name); str_split(&rest, '\\', &name);)
			;
		return xml_begin_suite(t, e, name, false);
	}
	if (xml_is(e, "error"))
		return xml_fail_suite(t, e);
	if (xml_is(e, "test")) {
		TRY(xml_begin_case(t, e, STR(""), name, xml_attribute(e, "time")));
		xml_worsen(t, outcome_is_known(result) ? result : STR("UNKNOWN"));
	}
	if (xml_is(e, "message stack-trace output reason"))
		xml_add_log(t, e);
	return NULL;
}

static struct error *read_xunit(struct result_file *file)
{
	TRY(xml_tests_read(&(struct xml_tests){ .file = file }, begin_element));
	return result_put_tests(file);
}

static bool probe(const struct file_head *head)
{
	return str_is(head->element, "assemblies");
}

const struct result_format format_xunit = { "xunit", probe, read_xunit, NULL };
