/* The Bencher Metric Format: { BENCHMARK: { MEASURE: { "value": N } } }. */
#include "formats/format.h"

/* Those of Bencher's own measures. It keeps the units of others on its server. */
static struct str unit_of(struct str measure)
{
	static const char *const units[][2] = {
		{ "latency", "ns" },
		{ "throughput", "ops/s" },
		{ "file-size", "B" },
		{ "build-time", "s" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (str_is_nocase(measure, units[i][0]))
			return str_from(units[i][1]);
	return STR("");
}

static struct error *read_benchmarks(struct result_file *file, const struct json *root)
{
	double value;

	json_for_each(benchmark, root) {
		bench_add_run(&file->benchmarks, benchmark->key);
		json_for_each(measure, benchmark) {
			TRY(result_number(file, measure, "value", &value));
			bench_add_metric(&file->benchmarks, measure->key, value,
					 unit_of(measure->key));
		}
	}
	return NULL;
}

static struct error *read_bencher(struct result_file *file)
{
	return result_read_json(file, read_benchmarks);
}

/* The layout is so plain that all of it has to fit. */
static bool probe(const struct file_head *head)
{
	if (!json_is(head->json, JSON_OBJECT) || !json_get(json_first(head->json->first), "value"))
		return false;
	json_for_each(benchmark, head->json)
		json_for_each(measure, benchmark)
			json_for_each(figure, measure)
				if (!str_is_among(figure->key, "value lower_value upper_value") ||
				    (figure->type > JSON_NUMBER && !head->is_named))
					return false;
	return true;
}

const struct result_format format_bencher = { "bencher", probe, read_bencher, NULL };
