/* Visual Studio's TRX, as `dotnet test --logger trx` writes it. */
#include "base/number.h"
#include "formats/xml-tests.h"

/* Results come first, with short names. The definitions that follow tell their classes. */
struct trx {
	struct xml_tests tests;
	struct strmap classes;		/* by a test's ID: a C string */
	VEC(struct strmap_entry *) ids; /* of each test */
	struct strmap_entry *defined;
};

/* HH:MM:SS.FRACTION */
static bool parse_clock(struct str text, uint64_t *duration)
{
	struct str hours, minutes;
	uint64_t h, m;

	if (!str_split(&text, ':', &hours) || !str_split(&text, ':', &minutes) || !text.ptr ||
	    !parse_u64(hours, &h) || !parse_u64(minutes, &m) || !parse_seconds(text, duration))
		return false;
	*duration += (h * 60 + m) * 60 * NSEC_PER_SEC;
	return true;
}

static struct str status_of(struct str outcome)
{
	if (str_is_among(outcome, "NotExecuted Inconclusive"))
		return STR("SKIPPED");
	if (str_is_among(outcome, "Completed Warning"))
		return STR("PASSED");
	return outcome_is_known(outcome) ? outcome : STR("ERROR");
}

static struct error *begin_result(struct trx *x, const struct xml_element *e)
{
	struct strmap_entry *id = strmap_intern(&x->classes, xml_attribute(e, "testId"), NULL);
	struct listed_test *test;

	if (!id || !vec_push(&x->ids, id))
		return error_nomem();
	TRY(xml_begin_case(&x->tests, e, STR(""), xml_attribute(e, "testName"), STR("")));
	test = test_list_last(&x->tests.file->tests);
	test->has_duration = parse_clock(xml_attribute(e, "duration"), &test->duration);
	xml_worsen(&x->tests, status_of(xml_attribute(e, "outcome")));
	return NULL;
}

static struct error *begin_element(void *ctx, struct xml_element *e)
{
	struct trx *x = container_of(ctx, struct trx, tests);
	struct str class = xml_attribute(e, "className");

	/* The results of a test's rows of data are inside its own. */
	if (xml_is(e, "UnitTestResult") && !x->tests.case_depth)
		return begin_result(x, e);
	if (xml_is(e, "UnitTest"))
		x->defined = strmap_find(&x->classes, xml_attribute(e, "id"));
	if (xml_is(e, "TestMethod") && x->defined && class.len) {
		class.len = strcspn(class.ptr, ","); /* the assembly may follow */
		TRY(check_group_name(class));
		TRY(test_list_keep(&x->tests.file->tests, &class, class));
		x->defined->ptr = (char *)class.ptr;
	}
	if (xml_is(e, "Message StackTrace StdOut StdErr"))
		xml_add_log(&x->tests, e);

	/* The test host may have crashed. */
	if (!xml_is(e, "ResultSummary") || x->tests.failures ||
	    outcome_of(status_of(xml_attribute(e, "outcome"))) != OUTCOME_FAILED)
		return NULL;
	TRY(vec_push(&x->ids, NULL) ? xml_fail_suite(&x->tests, e) : error_nomem());
	return NULL;
}

static struct error *add_classes(const struct trx *x, struct test_list *l)
{
	for (size_t i = 0; i < x->ids.len; i++) {
		struct listed_test *test = &l->entries.items[i];
		const char *class = x->ids.items[i] ? x->ids.items[i]->ptr : NULL;

		TRY(test_list_place(l, test, str_from(class)));
		if (class && !str_starts(test->name, class))
			TRY(test_list_prefix(l, test, str_from(class), '.'));
	}
	return NULL;
}

static struct error *read_trx(struct result_file *file)
{
	struct trx x = { .tests.file = file };
	struct error *err =
		xml_tests_read(&x.tests, begin_element) ?: add_classes(&x, &file->tests);

	strmap_release(&x.classes);
	vec_release(&x.ids);
	return err ? err : result_put_tests(file);
}

static bool probe(const struct file_head *head)
{
	return str_is(head->element, "TestRun");
}

const struct result_format format_trx = { "trx", probe, read_trx, ".trx" };
