/* Catch2's XML reporter: its test cases, and the mean of each benchmark in them. */
#include "base/number.h"
#include "formats/xml-tests.h"

struct catch2_xml {
	struct xml_tests tests;
	struct buf path;		/* the test case and its sections */
	size_t ends[XML_DEPTH_MAX + 1]; /* of the path, for the open element of each depth */
};

static struct error *begin_element(void *ctx, struct xml_element *e)
{
	struct catch2_xml *c = container_of(ctx, struct catch2_xml, tests);
	struct xml_tests *t = ctx;
	struct bench_list *l = &t->file->benchmarks;
	struct str name = xml_attribute(e, "name");
	double mean;

	c->path.len = c->ends[e->depth - 1];
	if (xml_is(e, "TestCase Section"))
		buf_printf(&c->path, "%s%.*s", c->path.len ? " " : "", STR_ARG(name));
	c->ends[e->depth] = c->path.len;
	if (xml_is(e, "TestCase"))
		return xml_begin_case(t, e, STR(""), name, STR(""));
	if (!t->case_depth)
		return NULL;
	if (xml_is(e, "BenchmarkResults")) {
		bench_configure(l, STR("case"), buf_str(&c->path));
		bench_add_run(l, name);
	} else if (xml_is(e, "failed") && l->runs.len) {
		bench_fail(l, 1, xml_attribute(e, "message"));
	} else if (xml_is(e, "mean") && l->runs.len) {
		if (!parse_real(xml_attribute(e, "value"), &mean))
			return error_new("a benchmark's mean is not a number");
		bench_add_metric(l, STR("time"), mean, STR("ns"));
	} else if (xml_is(e, "OverallResult")) {
		if (!str_is(xml_attribute(e, "success"), "true"))
			xml_worsen(t, STR("FAILED"));
	} else if (xml_is(e, "Original Expanded Exception Failure FatalErrorCondition Skip")) {
		xml_worsen(t, xml_is(e, "Skip") ? STR("SKIPPED") : STR("PASSED"));
		xml_add_log(t, e);
	}
	return NULL;
}

static struct error *read_catch2_xml(struct result_file *file)
{
	struct catch2_xml c = { .tests.file = file };
	struct error *err = xml_tests_read(&c.tests, begin_element) ?: buf_error(&c.path);

	buf_release(&c.path);
	return err ? err : result_put_tests(file);
}

static bool probe(const struct file_head *head)
{
	return str_is_among(head->element, "Catch Catch2TestRun");
}

const struct result_format format_catch2_xml = { "catch2", probe, read_catch2_xml, NULL };
