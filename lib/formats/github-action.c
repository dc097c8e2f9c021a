/* github-action-benchmark: its input, a list of { name, value, unit }, and its history. */
#include "formats/format.h"

#define SCRIPT_START "window.BENCHMARK_DATA = "

static struct error *read_list(struct result_file *file, const struct json *list, struct str tool)
{
	double value;

	bench_end_batch(&file->benchmarks);
	json_for_each(entry, list) {
		struct str name = json_text(entry, "name"), unit = json_text(entry, "unit");
		struct str metric = unit.len ? unit : STR("value");

		if (!name.len)
			return result_error(file, entry, "a benchmark has no \"name\"");
		TRY(result_number(file, entry, "value", &value));
		bench_add_run(&file->benchmarks, name);
		bench_add_metric(&file->benchmarks, metric, value, unit);
		if (str_starts(tool, "custom"))
			bench_set_better(&file->benchmarks, metric,
					 str_is(tool, "customBiggerIsBetter"));
	}
	return NULL;
}

static struct error *read_root(struct result_file *file, const struct json *root)
{
	const struct json *suites = json_get(root, "entries");

	if (!suites)
		return read_list(file, root, STR(""));
	json_for_each(suite, suites) {
		if (suites->first->next)
			bench_configure(&file->benchmarks, STR("suite"), suite->key);
		json_for_each(entry, suite) {
			bench_describe(&file->benchmarks, F_COMMIT,
				       json_text(json_get(entry, "commit"), "id"));
			TRY(read_list(file, json_get(entry, "benches"), json_text(entry, "tool")));
		}
	}
	return NULL;
}

static struct error *read_github_action(struct result_file *file)
{
	struct str start;

	TRY(input_peek(file->in, strlen(SCRIPT_START), &start));
	if (str_starts(start, SCRIPT_START))
		input_consume(file->in, strlen(SCRIPT_START));
	return result_read_json(file, read_root);
}

static bool probe(const struct file_head *head)
{
	const struct json *first = json_first(head->json);
	const struct json *entry = json_first(json_first(json_get(head->json, "entries")));

	if (str_starts(head->text, SCRIPT_START) || json_get(entry, "benches"))
		return true;
	if (!json_is(head->json, JSON_ARRAY) || !json_get(first, "name") ||
	    !json_get(first, "value"))
		return false;
	return head->is_named ||
	       (json_get(first, "unit") && json_real(json_get(first, "value"), &(double){ 0 }));
}

const struct result_format format_github_action = { "github-action-benchmark", probe,
						    read_github_action, NULL };
