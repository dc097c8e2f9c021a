/* OpenEmbedded's build performance tests: results.json, and the metadata.json beside it. */
#include "formats/oeqa-config.h"

#define METADATA_FILE "metadata.json"

struct buildperf {
	struct result_file *file;
	struct buf name;
};

/* Emits @value, if there is one, as a metric whose name is b->name and @suffix. */
static struct error *emit_value(struct buildperf *b, const char *suffix, const struct json *value,
				const char *unit)
{
	struct record rec;
	double amount;

	if (!value)
		return NULL;
	if (!json_real(value, &amount))
		return result_error(b->file, value, "\"%s\" is not a number", value->key.ptr);
	buf_puts(&b->name, suffix);
	TRY(buf_error(&b->name));
	record_init(&rec, REC_METRIC);
	record_set_str(&rec, F_NAME, buf_str(&b->name));
	record_set_real(&rec, F_AMOUNT, amount);
	record_set_text(&rec, F_UNIT, unit);
	b->name.len -= strlen(suffix);
	return sink_put(b->file->sink, &rec);
}

static struct error *read_measurement(struct buildperf *b, const struct json *test,
				      const struct json *measurement)
{
	const struct json *values = json_get(measurement, "values");
	const struct json *time = json_get(values, "elapsed_time"),
			  *size = json_get(values, "size");
	const struct json *rusage = json_get(values, "rusage");
	const char *name = json_string(json_get(measurement, "name"));

	buf_clear(&b->name);
	buf_printf(&b->name, "%s.%s", test->key.ptr, name ? name : measurement->key.ptr);
	if (!time && !size)
		return result_error(b->file, measurement,
				    "the measurement %s has neither \"elapsed_time\" nor \"size\"",
				    buf_cstr(&b->name));
	TRY(emit_value(b, "", time ? time : size, time ? "s" : "KiB"));
	TRY(emit_value(b, ".user-time", json_get(rusage, "ru_utime"), "s"));
	TRY(emit_value(b, ".system-time", json_get(rusage, "ru_stime"), "s"));
	return emit_value(b, ".max-rss", json_get(rusage, "ru_maxrss"), "KiB");
}

static struct error *read_test(struct buildperf *b, const struct json *entry)
{
	struct str status = outcome_name(json_text(entry, "status"));
	struct listed_test *test;

	if (!status.len)
		return result_error(b->file, entry, "the test '%s' has no status", entry->key.ptr);
	TRY(test_list_add(&b->file->tests, entry->key, status));
	test = test_list_last(&b->file->tests);
	if (!b->file->skip_logs)
		test->log =
			json_text(entry, json_get(entry, "err_output") ? "err_output" : "message");
	test->has_duration = parse_seconds(json_text(entry, "elapsed_time"), &test->duration);

	/* A build that failed half way would look fast. */
	if (outcome_of(status) == OUTCOME_PASSED)
		json_for_each(measurement, json_get(entry, "measurements"))
			TRY(read_measurement(b, entry, measurement));
	return NULL;
}

static struct error *read_metadata(struct buildperf *b, struct record *run)
{
	struct arena *arena = &b->file->tests.arena;
	const struct json *metadata;
	struct str machine;

	TRY(result_sibling(b->file, METADATA_FILE, &b->name));
	if (!b->name.len)
		return NULL;
	TRY(error_at(result_parse_json(METADATA_FILE, buf_str(&b->name), arena, &metadata),
		     "beside %s", input_name(b->file->in)));
	oeqa_set_revision(run, json_get(metadata, "layers"));
	machine = json_text(json_get(metadata, "config"), "MACHINE");
	return machine.len ? record_add_extra(run, arena, STR("config.MACHINE"), machine) : NULL;
}

static struct error *read_run(struct buildperf *b, const struct json *root)
{
	const struct json *tests = json_get(root, "tests");
	uint64_t started = 0;
	struct record run;

	if (!json_is(tests, JSON_OBJECT))
		return result_error(b->file, root, "the results have no \"tests\"");
	result_run_init(b->file, &run);
	record_set_text(&run, F_HOST, json_string(json_get(root, "tester_host")));
	if (parse_seconds(json_text(root, "start_time"), &started))
		record_set_u64(&run, F_STARTED, started);
	TRY(read_metadata(b, &run));
	TRY(result_put_run(b->file, &run, started));
	json_for_each(test, tests)
		TRY(read_test(b, test));
	TRY(test_list_number_repeats(&b->file->tests));
	TRY(test_list_emit(&b->file->tests, b->file->sink, NULL));
	return result_put_end(b->file);
}

static struct error *read_results(struct result_file *file, const struct json *root)
{
	struct buildperf b = { .file = file };
	struct error *err = read_run(&b, root);

	buf_release(&b.name);
	return err;
}

static struct error *read_buildperf(struct result_file *file)
{
	return result_read_json(file, read_results);
}

static bool probe(const struct file_head *head)
{
	return json_get(head->json, "tester_host") ||
	       json_get(json_first(json_get(head->json, "tests")), "measurements");
}

const struct result_format format_buildperf = { "buildperf", probe, read_buildperf, NULL };
