/* `go test -json`: its events tell of the tests, and the output in them of the benchmarks. */
#include "formats/go-bench.h"

struct go_package {
	struct buf output;
	struct strmap running; /* by name: a struct go_test */
	size_t failures;
	bool ended;
};

struct go_test {
	size_t index; /* among the file's tests, plus 1; 0 once it has ended */
	struct buf log;
};

struct go_events {
	struct result_file *file;
	struct strmap packages;
	struct arena line;
};

static struct error *begin_test(struct test_list *l, struct go_test *t, struct str package,
				struct str name)
{
	/* One that never ends has panicked, or timed out. */
	TRY(test_list_add(l, name, STR("ERROR")));
	t->index = l->entries.len;
	buf_clear(&t->log);
	TRY(test_list_place(l, test_list_last(l), package));
	return package.len ? test_list_prefix(l, test_list_last(l), package, '.') : NULL;
}

static struct error *on_test(struct result_file *file, struct go_package *p,
			     const struct json *event)
{
	struct str name = json_text(event, "Test"), action = json_text(event, "Action");
	struct go_test *t = strmap_value(&p->running, name, sizeof(*t));
	bool ends = str_is_among(action, "pass fail skip");
	struct listed_test *test;

	if (!t)
		return error_nomem();
	if (str_is_nocase(action, "run") || (ends && !t->index))
		TRY(begin_test(&file->tests, t, json_text(event, "Package"), name));
	if (t->index && !file->skip_logs)
		buf_put_str(&t->log, json_text(event, "Output"));
	if (!ends)
		return buf_error(&t->log);
	test = &file->tests.entries.items[t->index - 1];
	t->index = 0;
	test->status = outcome_name(action);
	test->has_duration = parse_seconds(json_text(event, "Elapsed"), &test->duration);
	p->failures += str_is_nocase(action, "fail");
	return str_is_nocase(action, "pass") ?
		       NULL :
		       test_list_keep(&file->tests, &test->log, buf_str(&t->log));
}

/* A package may fail without a test that does: in the compiler, in TestMain or in a panic. */
static struct error *fail_package(struct result_file *file, struct str name)
{
	struct test_suite *suite;

	TRY(test_list_suite(&file->tests, name, &suite));
	suite->described = true;
	suite->status = 1;
	return NULL;
}

static struct error *on_event(struct go_events *g, const struct json *event)
{
	struct str package = json_text(event, "Package"), test = json_text(event, "Test");
	struct str action = json_text(event, "Action");
	struct go_package *p;

	if (str_starts(action, "build-"))
		return NULL;
	p = strmap_value(&g->packages, package, sizeof(*p));
	if (!p)
		return error_nomem();
	buf_put_str(&p->output, json_text(event, "Output"));
	if (test.len && !str_starts(test, "Benchmark"))
		return on_test(g->file, p, event);
	p->ended |= !test.len && str_is_among(action, "pass fail skip");
	return str_is_nocase(action, "fail") && !test.len && !p->failures ?
		       fail_package(g->file, package) :
		       buf_error(&p->output);
}

static struct error *read_line(void *ctx, struct str line)
{
	struct go_events *g = ctx;
	const struct json *event;
	struct str package;

	/* Before Go 1.24, this was not an event. */
	if (str_eat(&line, "FAIL") && str_ends(line, " failed]") && str_word(&line, &package))
		return fail_package(g->file, package);
	TRY(parse_json_line(line, &g->line, &event));
	return event ? on_event(g, event) : NULL;
}

static struct error *finish_package(struct result_file *file, struct str name, struct go_package *p)
{
	struct go_bench bench = { .file = file };
	struct str text = buf_str(&p->output), line;

	if (!p->ended)
		result_cut(file, "the package '%s' has no verdict", name.ptr);
	if (!str_starts(text, "goos: ") && !str_find(text, "\ngoos: "))
		return NULL;
	while (str_line(&text, &line))
		TRY(error_at(go_bench_line(&bench, line), "%s", input_name(file->in)));
	go_bench_finish(&bench);
	return NULL;
}

static struct error *read_go_json(struct result_file *file)
{
	struct go_events g = { .file = file };
	struct error *err = result_read_lines(file, read_line, &g);

	for (size_t i = 0; i < strmap_len(&g.packages); i++) {
		struct go_package *p = strmap_at(&g.packages, i)->ptr;

		if (!p)
			continue;
		if (!err)
			err = finish_package(file, strmap_at(&g.packages, i)->key, p);
		for (size_t j = 0; j < strmap_len(&p->running); j++)
			if (strmap_at(&p->running, j)->ptr)
				buf_release(
					&((struct go_test *)strmap_at(&p->running, j)->ptr)->log);
		strmap_release(&p->running);
		buf_release(&p->output);
	}
	strmap_release(&g.packages);
	arena_release(&g.line);
	TRY(err);
	return file->tests.entries.len || !file->benchmarks.runs.len ? result_put_tests(file) :
								       NULL;
}

static bool probe(const struct file_head *head)
{
	return (json_get(head->json, "Action") &&
		(json_get(head->json, "Package") || json_get(head->json, "Test") ||
		 json_get(head->json, "ImportPath"))) ||
	       (str_starts(head->line, "{\"Time\":") && str_find(head->line, "\"Action\":"));
}

const struct result_format format_go_json = { "go", probe, read_go_json, NULL };
