/* Google Benchmark's JSON: a run for each repetition. Its aggregates are not observations. */
#include "formats/format.h"

static bool is_counter(const struct json *member)
{
	return member->type == JSON_NUMBER &&
	       !str_is_among(member->key, "family_index per_family_instance_index repetitions "
					  "repetition_index threads iterations real_time cpu_time");
}

static struct error *read_time(struct result_file *file, const struct json *entry, const char *key)
{
	struct str unit = json_text(entry, "time_unit");
	double value;

	TRY(result_number(file, entry, key, &value));
	bench_add_metric(&file->benchmarks, str_from(key), value, unit.len ? unit : STR("ns"));
	return NULL;
}

static struct error *read_repetition(struct result_file *file, const struct json *entry,
				     struct str name)
{
	struct str message = json_text(entry, "error_message");
	double value;

	bench_add_run(&file->benchmarks, name);
	if (json_is(json_get(entry, "error_occurred"), JSON_TRUE)) {
		bench_fail(&file->benchmarks, 1, message.len ? message : STR("an error occurred"));
		return NULL;
	}
	if (json_is(json_get(entry, "skipped"), JSON_TRUE))
		return NULL;
	TRY(read_time(file, entry, "real_time"));
	TRY(read_time(file, entry, "cpu_time"));
	json_for_each(member, entry)
		if (is_counter(member) && json_real(member, &value))
			bench_add_metric(&file->benchmarks, member->key, value,
					 str_is(member->key, "bytes_per_second") ? STR("B/s") :
										   STR(""));
	return NULL;
}

static struct error *read_entries(struct result_file *file, const struct json *root)
{
	const struct json *context = json_get(root, "context");
	struct str repeated = STR(""); /* aggregates follow the repetitions that they sum up */

	bench_describe(&file->benchmarks, F_CMD, json_text(context, "executable"));
	bench_describe(&file->benchmarks, F_HOST, json_text(context, "host_name"));
	json_for_each(entry, json_get(root, "benchmarks")) {
		struct str name = json_text(entry, "name"), of = json_text(entry, "run_name");

		if (!name.len)
			return result_error(file, entry, "a benchmark has no \"name\"");
		if (!str_is(json_text(entry, "run_type"), "aggregate")) {
			repeated = name;
			TRY(read_repetition(file, entry, name));
		} else if (str_is(json_text(entry, "aggregate_name"), "mean") && of.len &&
			   !str_eq(of, repeated)) {
			diag_say(
				file->diag,
				"%s: line %lu: '%s' has only aggregates, so its mean counts as one "
				"repetition; run it without --benchmark_report_aggregates_only",
				input_name(file->in), entry->line, of.ptr);
			TRY(read_repetition(file, entry, of));
		}
	}
	return NULL;
}

static struct error *read_google_benchmark(struct result_file *file)
{
	return result_read_json(file, read_entries);
}

static bool probe(const struct file_head *head)
{
	const struct json *first = json_first(json_get(head->json, "benchmarks"));

	return json_get(json_get(head->json, "context"), "mhz_per_cpu") ||
	       json_get(first, "run_type") || json_get(first, "real_time");
}

const struct result_format format_google_benchmark = { "google-benchmark", probe,
						       read_google_benchmark, NULL };
