/* BenchmarkDotNet's JSON, full or brief: a run for each iteration, and a batch for each launch. */
#include "formats/format.h"

/* DisplayInfo is "Type.Method: JOB(SETTINGS) [PARAMETERS]". An unnamed job gets a random name. */
static struct str job_of(const struct json *benchmark)
{
	struct str info = json_text(benchmark, "DisplayInfo"), job, settings;
	const char *colon = str_find(info, ": ");

	if (!colon)
		return STR("");
	info = str_from(colon + strlen(": "));
	job = (struct str){ info.ptr, strcspn(info.ptr, "([") };
	info = str_skip(info, job.len);
	if (str_starts(job, "Job-") && str_eat(&info, "(") && str_split(&info, ')', &settings))
		return settings;
	return str_is(str_trim(job), "DefaultJob") ? STR("") : str_trim(job);
}

static struct error *read_iterations(struct result_file *file, const struct json *benchmark,
				     struct str name)
{
	struct str launch = STR("");
	double time, operations;

	json_for_each(m, json_get(benchmark, "Measurements")) {
		if (!str_is(json_text(m, "IterationStage"), "Result") &&
		    !str_is(json_text(m, "IterationMode"), "Result"))
			continue;
		TRY(result_number(file, m, "Nanoseconds", &time));
		TRY(result_number(file, m, "Operations", &operations));
		if (!str_eq(launch, json_text(m, "LaunchIndex")))
			bench_end_batch(&file->benchmarks);
		launch = json_text(m, "LaunchIndex");
		bench_add_value(&file->benchmarks, name, "time", time / operations, STR("ns"));
	}
	return NULL;
}

static struct error *read_benchmark(struct result_file *file, const struct json *benchmark)
{
	const struct json *statistics = json_get(benchmark, "Statistics");
	bool has_full_name = json_text(benchmark, "FullName").len;
	struct str name = json_text(benchmark, has_full_name ? "FullName" : "Method");
	struct bench_list *l = &file->benchmarks;
	size_t before = l->runs.len;
	double value;

	if (!name.len)
		return result_error(file, benchmark, "a benchmark has no \"FullName\"");
	bench_end_batch(l);
	bench_configure(l, STR("job"), job_of(benchmark));
	bench_configure(l, STR("type"), has_full_name ? STR("") : json_text(benchmark, "Type"));
	bench_configure(l, STR("parameters"),
			has_full_name ? STR("") : json_text(benchmark, "Parameters"));
	if (!json_is(statistics, JSON_OBJECT)) {
		bench_add_run(l, name);
		bench_fail(l, 1, STR("it has no statistics"));
		return NULL;
	}
	TRY(read_iterations(file, benchmark, name));
	if (l->runs.len == before) {
		TRY(result_number(file, statistics,
				  json_get(statistics, "Median") ? "Median" : "Mean", &value));
		bench_add_value(l, name, "time", value, STR("ns"));
	}
	if (json_real(json_get(json_get(benchmark, "Memory"), "BytesAllocatedPerOperation"),
		      &value))
		bench_add_metric(l, STR("allocated"), value, STR("B/op"));
	return NULL;
}

static struct error *read_benchmarks(struct result_file *file, const struct json *root)
{
	bench_describe(&file->benchmarks, F_CPUID,
		       json_text(json_get(root, "HostEnvironmentInfo"), "ProcessorName"));
	json_for_each(benchmark, json_get(root, "Benchmarks"))
		TRY(read_benchmark(file, benchmark));
	return NULL;
}

static struct error *read_benchmarkdotnet(struct result_file *file)
{
	return result_read_json(file, read_benchmarks);
}

static bool probe(const struct file_head *head)
{
	return json_get(head->json, "HostEnvironmentInfo") ||
	       json_get(json_first(json_get(head->json, "Benchmarks")), "Statistics");
}

const struct result_format format_benchmarkdotnet = { "benchmarkdotnet", probe,
						      read_benchmarkdotnet, NULL };
