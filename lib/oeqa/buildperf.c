/* OpenEmbedded's build performance tests: results.json, and the metadata.json beside it. */
#include "formats/batch.h"
#include "model/outcome.h"

#define METADATA_FILE "metadata.json"

struct buildperf {
	const struct result_file *file;
	struct arena *arena;
	struct batch batch;
};

/* Emits @value as the metric TEST.MEASUREMENT, followed by @suffix. */
static struct error *emit_value(struct buildperf *b, const char *stem, const char *suffix,
				const struct json *value, const char *unit)
{
	struct metric metric = { .name = arena_printf(b->arena, "%s%s", stem, suffix),
				 .unit = unit };

	if (!value)
		return NULL;
	if (!metric.name)
		return error_nomem();
	if (!json_real(value, &metric.value))
		return result_error(b->file, value->line, "\"%s\" is not a number", value->key.ptr);
	return result_put_metric(b->file, metric);
}

static struct error *read_measurement(struct buildperf *b, const struct json *test,
				      const struct json *measurement)
{
	const struct json *values = json_get(measurement, "values");
	const struct json *time = json_get(values, "elapsed_time"),
			  *size = json_get(values, "size");
	const struct json *rusage = json_get(values, "rusage");
	const char *name = json_string(json_get(measurement, "name"));
	const char *stem =
		arena_printf(b->arena, "%s.%s", test->key.ptr, name ? name : measurement->key.ptr);

	if (!stem)
		return error_nomem();
	if (!time && !size)
		return result_error(b->file, measurement->line,
				    "the measurement %s has neither \"elapsed_time\" nor \"size\"",
				    stem);
	TRY(emit_value(b, stem, "", time ? time : size, time ? "s" : "KiB"));
	TRY(emit_value(b, stem, ".user-time", json_get(rusage, "ru_utime"), "s"));
	TRY(emit_value(b, stem, ".system-time", json_get(rusage, "ru_stime"), "s"));
	return emit_value(b, stem, ".max-rss", json_get(rusage, "ru_maxrss"), "KiB");
}

static struct error *read_test(struct buildperf *b, const struct json *entry)
{
	const struct json *elapsed = json_get(entry, "elapsed_time");
	const char *status = json_string(json_get(entry, "status"));
	const char *log = json_string(json_get(entry, "err_output"));
	struct batch_test *test;

	if (!status || !*status)
		return result_error(b->file, entry->line, "the test '%s' has no status",
				    entry->key.ptr);
	test = batch_add(&b->batch, entry->key, outcome_name(str_from(status)));
	if (!test)
		return error_nomem();
	test->log = str_from(log ? log : json_string(json_get(entry, "message")));
	if (elapsed)
		test->duration = duration_of_seconds(elapsed->text);

	/* A build that failed half way would look fast. */
	if (outcome_of(test->status) == OUTCOME_PASSED)
		json_for_each(measurement, json_get(entry, "measurements"))
			TRY(read_measurement(b, entry, measurement));
	return NULL;
}

static struct error *read_metadata(struct buildperf *b, struct record *run)
{
	const struct json *metadata = NULL;
	struct buf text = { 0 };
	const char *machine;
	bool found;
	struct error *err = result_sibling(b->file, METADATA_FILE, &text, &found);

	if (!err && found)
		err = error_at(json_parse(METADATA_FILE, buf_str(&text), b->arena, &metadata),
			       "beside %s", input_name(b->file->in));
	buf_release(&text);
	if (err)
		return err;
	imported_run_set_revision(run, json_get(json_get(metadata, "layers"), "meta"));
	machine = json_string(json_get(json_get(metadata, "config"), "MACHINE"));
	return machine ? imported_run_configure(run, b->arena, STR("MACHINE"), str_from(machine)) :
			 NULL;
}

static struct error *read_run(struct buildperf *b, const struct json *root)
{
	const struct json *start = json_get(root, "start_time"), *tests = json_get(root, "tests");
	uint64_t started = start ? duration_of_seconds(start->text) : NO_DURATION;
	struct record run;

	if (!json_is(tests, JSON_OBJECT))
		return result_error(b->file, root->line, "the results have no \"tests\"");
	imported_run_init(&run, "buildperf", "buildperf");
	record_set_text(&run, F_HOST, json_string(json_get(root, "tester_host")));
	if (started != NO_DURATION)
		record_set_u64(&run, F_STARTED, started);
	TRY(read_metadata(b, &run));
	TRY(result_put_run(b->file, &run));
	json_for_each(test, tests)
		TRY(read_test(b, test));
	TRY(batch_number_repeats(&b->batch));
	TRY(batch_emit(&b->batch, b->file, NULL));
	return result_put_end(b->file, 0, NULL);
}

static struct error *read_results(const struct result_file *file, const struct json *root,
				  struct arena *arena)
{
	struct buildperf b = { .file = file, .arena = arena };
	struct error *err = read_run(&b, root);

	batch_release(&b.batch);
	return err;
}

struct error *read_buildperf(const struct result_file *file)
{
	return result_read_tree(file, read_results);
}
