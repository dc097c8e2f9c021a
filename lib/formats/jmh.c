/* JMH's JSON (-rf json): a run for each iteration, and a batch for each fork. */
#include "formats/format.h"

/* In the mode "sample", an iteration is a list of [value, count]. */
static bool iteration_score(const struct json *iteration, double *score)
{
	double sum = 0, total = 0, value, count;

	if (!json_is(iteration, JSON_ARRAY))
		return json_real(iteration, score);
	json_for_each(pair, iteration) {
		if (!json_real(pair->first, &value) || !json_real(pair->first->next, &count))
			return false;
		sum += value * count;
		total += count;
	}
	*score = total > 0 ? sum / total : 0;
	return total > 0;
}

/* Of the profilers' figures, only those for one operation are costs. */
static void add_normalised(struct bench_list *l, const struct json *benchmark)
{
	double score;

	json_for_each(metric, json_get(benchmark, "secondaryMetrics")) {
		struct str name = metric->key;

		str_eat(&name, "\xc2\xb7");
		if (str_is(name, "gc.alloc.rate.norm") &&
		    json_real(json_get(metric, "score"), &score))
			bench_add_metric(l, name, score, json_text(metric, "scoreUnit"));
	}
}

static struct error *read_benchmark(struct result_file *file, const struct json *benchmark)
{
	const struct json *metric = json_get(benchmark, "primaryMetric");
	const struct json *forks =
		json_get(metric, "rawData") ?: json_get(metric, "rawDataHistogram");
	struct str name = json_text(benchmark, "benchmark"), unit = json_text(metric, "scoreUnit");
	struct bench_list *l = &file->benchmarks;
	double score;

	if (!name.len || !metric)
		return result_error(file, benchmark,
				    "a benchmark has no name or no \"primaryMetric\"");
	if (!json_first(json_first(forks))) {
		TRY(result_number(file, metric, "score", &score));
		bench_end_batch(l);
		bench_add_value(l, name, "score", score, unit);
	}
	json_for_each(fork, forks) {
		bench_end_batch(l);
		json_for_each(iteration, fork) {
			if (!iteration_score(iteration, &score))
				return result_error(file, iteration, "a score is not a number");
			bench_add_value(l, name, "score", score, unit);
		}
	}
	add_normalised(l, benchmark);
	return NULL;
}

static struct error *read_benchmarks(struct result_file *file, const struct json *root)
{
	json_for_each(benchmark, root) {
		struct str threads = json_text(benchmark, "threads");

		bench_unconfigure(&file->benchmarks);
		bench_configure(&file->benchmarks, STR("mode"), json_text(benchmark, "mode"));
		if (!str_is(threads, "1"))
			bench_configure(&file->benchmarks, STR("threads"), threads);
		json_for_each(param, json_get(benchmark, "params")) {
			bool taken = str_is(param->key, "mode") || str_is(param->key, "threads");
			const char *key = arena_printf(&file->tests.arena, "%s%s",
						       taken ? "param." : "", param->key.ptr);

			TRY(key ? NULL : error_nomem());
			bench_configure(&file->benchmarks, str_from(key), param->text);
		}
		TRY(read_benchmark(file, benchmark));
	}
	return NULL;
}

static struct error *read_jmh(struct result_file *file)
{
	return result_read_json(file, read_benchmarks);
}

static bool probe(const struct file_head *head)
{
	const struct json *first = json_first(head->json);

	return json_get(first, "jmhVersion") || json_get(first, "primaryMetric");
}

const struct result_format format_jmh = { "jmh", probe, read_jmh, NULL };
