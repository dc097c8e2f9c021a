/* pytest-benchmark's JSON: a run for each round, or the median if not all rounds were saved. */
#include "formats/format.h"

/* It makes up to a million rounds, all in one batch. More than these would tell nothing new. */
enum { ROUNDS_MAX = 1000 };

static struct error *read_benchmark(struct result_file *file, const struct json *benchmark)
{
	const struct json *stats = json_get(benchmark, "stats"), *rounds = json_get(stats, "data");
	struct str name =
		json_text(benchmark, json_get(benchmark, "fullname") ? "fullname" : "name");
	size_t count = 0, i = 0;
	bool whole = true;
	double seconds;

	if (!name.len || !stats)
		return result_error(file, benchmark, "a benchmark has no name or no \"stats\"");
	json_for_each(round, rounds) {
		count++;
		whole &= json_real(round, &seconds);
	}
	if (count && whole) {
		json_for_each(round, rounds)
			if (i++ % ((count - 1) / ROUNDS_MAX + 1) == 0 && json_real(round, &seconds))
				bench_add_value(&file->benchmarks, name, "time", seconds, STR("s"));
		return NULL;
	}
	TRY(result_number(file, stats, json_get(stats, "median") ? "median" : "mean", &seconds));
	bench_add_value(&file->benchmarks, name, "time", seconds, STR("s"));
	return NULL;
}

static struct error *read_benchmarks(struct result_file *file, const struct json *root)
{
	const struct json *machine = json_get(root, "machine_info"),
			  *cpu = json_get(machine, "cpu");

	bench_describe(&file->benchmarks, F_HOST, json_text(machine, "node"));
	bench_describe(&file->benchmarks, F_ARCH, json_text(machine, "machine"));
	bench_describe(&file->benchmarks, F_CPUID,
		       json_text(cpu, json_get(cpu, "brand_raw") ? "brand_raw" : "brand"));
	json_for_each(benchmark, json_get(root, "benchmarks"))
		TRY(read_benchmark(file, benchmark));
	return NULL;
}

static struct error *read_pytest_benchmark(struct result_file *file)
{
	return result_read_json(file, read_benchmarks);
}

static bool probe(const struct file_head *head)
{
	return json_get(json_get(head->json, "machine_info"), "python_version") ||
	       json_get(json_first(json_get(head->json, "benchmarks")), "stats");
}

const struct result_format format_pytest_benchmark = { "pytest-benchmark", probe,
						       read_pytest_benchmark, NULL };
