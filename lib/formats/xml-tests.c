#include "formats/xml-tests.h"

struct open_suite {
	struct str name;
	unsigned depth;
	size_t failures_before;
	bool failed;
};

struct str xml_suite_name(const struct xml_tests *t)
{
	return t->suites.len ? vec_last(&t->suites).name : STR("");
}

struct error *xml_begin_suite(struct xml_tests *t, const struct xml_element *e, struct str name,
			      bool failed)
{
	struct open_suite suite = { .depth = e->depth, t->failures, failed };

	if (t->case_depth)
		return NULL;
	TRY(check_group_name(name));
	TRY(test_list_keep(&t->file->tests, &suite.name, name));
	return vec_push(&t->suites, suite) ? NULL : error_nomem();
}

struct error *xml_begin_case(struct xml_tests *t, const struct xml_element *e, struct str group,
			     struct str name, struct str seconds)
{
	struct listed_test *test;

	if (t->case_depth)
		return error_new("one %.*s is inside another", STR_ARG(e->name));
	t->case_depth = e->depth;
	buf_clear(&t->name);
	if (group.len && !str_eq(group, name))
		buf_printf(&t->name, "%.*s.", STR_ARG(group));
	buf_put_str(&t->name, name.len || group.len ? name : STR("unnamed"));
	TRY(buf_error(&t->name));
	TRY(test_list_add(&t->file->tests, buf_str(&t->name), STR("PASSED")));
	test = test_list_last(&t->file->tests);
	test->has_duration = parse_seconds(seconds, &test->duration);
	return test_list_place(&t->file->tests, test, xml_suite_name(t));
}

struct error *xml_fail_suite(struct xml_tests *t, const struct xml_element *e)
{
	struct str name = xml_suite_name(t);

	TRY(xml_begin_case(t, e, STR(""), name.len ? name : STR("testsuite"), STR("")));
	xml_worsen(t, STR("ERROR"));
	return NULL;
}

void xml_worsen(struct xml_tests *t, struct str status)
{
	struct listed_test *test = test_list_last(&t->file->tests);

	if (!outcome_is_known(status))
		return;
	t->failures += outcome_of(status) == OUTCOME_FAILED;
	if (outcome_of(status) > outcome_of(test->status))
		test->status = outcome_name(status);
}

void xml_add_log(struct xml_tests *t, struct xml_element *e)
{
	struct str message = xml_attribute(e, "message");

	if (!t->case_depth || t->file->skip_logs)
		return;
	e->text = &t->log;
	if (t->log.len)
		buf_putc(&t->log, '\n');
	if (message.len)
		buf_printf(&t->log, "%.*s\n", STR_ARG(message));
}

static struct error *end_element(void *ctx, struct xml_element *e)
{
	struct xml_tests *t = ctx;
	struct str log = str_trim(buf_str(&t->log));

	if (t->suites.len && e->depth == vec_last(&t->suites).depth) {
		if (vec_last(&t->suites).failed &&
		    t->failures == vec_last(&t->suites).failures_before)
			TRY(xml_fail_suite(t, e));
		t->suites.len--;
	}
	if (e->depth != t->case_depth)
		return NULL;
	t->case_depth = 0;
	buf_clear(&t->log);
	return test_list_keep(&t->file->tests, &test_list_last(&t->file->tests)->log, log);
}

struct error *xml_tests_read(struct xml_tests *t, xml_handler *begin)
{
	struct error *err = xml_read(t->file, begin, end_element, t);

	vec_release(&t->suites);
	buf_release(&t->name);
	buf_release(&t->log);
	return err;
}
