/* hyperfine --export-json, of versions 1 and 2: a run for each time that it measured. */
#include "formats/hyperfine.h"

#include <math.h>

void hyperfine_configure(struct bench_list *l, struct str command, struct str masked,
			 struct str key, struct str value)
{
	bool secret = memmem(command.ptr, command.len, value.ptr, value.len) &&
		      !memmem(masked.ptr, masked.len, value.ptr, value.len);

	bench_configure(l, key, secret ? STR("REDACTED") : value);
}

static void read_exit_code(struct bench_list *l, const struct json *code)
{
	double status;

	if (code && (!json_real(code, &status) || fabs(status) > UINT32_MAX))
		bench_fail(l, 1, STR("killed by a signal"));
	else if (code)
		bench_fail(l, (int64_t)status, STR(""));
}

static struct error *read_times(struct result_file *file, const struct json *result,
				struct str name)
{
	const struct json *code = json_first(json_get(result, "exit_codes"));
	double seconds;

	json_for_each(time, json_get(result, "times")) {
		if (!json_real(time, &seconds) || seconds < 0)
			return result_error(file, time, "a time is not a number of seconds");
		bench_add_value(&file->benchmarks, name, "wall-time", seconds, STR("s"));
		read_exit_code(&file->benchmarks, code);
		code = code ? code->next : NULL;
	}
	return NULL;
}

/* As version 1 and pcapture call it. */
static struct str metric_name(struct str key)
{
	static const char *const names[][2] = {
		{ "time_wall_clock", "wall-time" },    { "time_cpu", "cpu-time" },
		{ "time_user", "user-time" },	       { "time_system", "system-time" },
		{ "memory_peak_resident", "max-rss" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (str_is(key, names[i][0]))
			return str_from(names[i][1]);
	return key;
}

static struct error *read_measurement(struct result_file *file, const struct json *measurement,
				      struct str name)
{
	double value;

	bench_add_run(&file->benchmarks, name);
	json_for_each(metric, measurement) {
		if (metric->type != JSON_OBJECT)
			continue;
		TRY(result_number(file, metric, "value", &value));
		bench_add_metric(&file->benchmarks, metric_name(metric->key), value,
				 json_text(metric, "unit"));
	}
	read_exit_code(&file->benchmarks, json_get(measurement, "exit_code"));
	return NULL;
}

static struct error *read_result(struct result_file *file, const struct json *result,
				 struct buf *masked)
{
	const struct json *measurements = json_get(result, "measurements");
	struct str command = json_text(result, "command");
	struct str name = json_text(result, "name").len ? json_text(result, "name") : command;

	if (!name.len)
		return result_error(file, result, "a result has no \"command\"");
	result_mask(file, masked, command);
	bench_unconfigure(&file->benchmarks);
	json_for_each(parameter, json_get(result, "parameters"))
		hyperfine_configure(&file->benchmarks, command, buf_str(masked), parameter->key,
				    parameter->first ? json_text(parameter, "value") :
						       parameter->text);
	result_mask(file, masked, name);
	if (!json_first(json_get(result, "times")) && !json_first(measurements))
		return result_error(file, result, "the result of '%s' has no \"times\"",
				    buf_cstr(masked));
	json_for_each(measurement, measurements)
		TRY(read_measurement(file, measurement, buf_str(masked)));
	return measurements ? NULL : read_times(file, result, buf_str(masked));
}

static struct error *read_results(struct result_file *file, const struct json *root)
{
	const struct json *result = json_first(json_get(root, "results"));
	struct buf masked = { 0 };
	struct error *err = NULL;

	for (; result && !err; result = result->next)
		err = read_result(file, result, &masked) ?: buf_error(&masked);
	buf_release(&masked);
	return err;
}

static struct error *read_hyperfine(struct result_file *file)
{
	return result_read_json(file, read_results);
}

static bool probe(const struct file_head *head)
{
	const struct json *first = json_first(json_get(head->json, "results"));

	return json_get(first, "command") &&
	       (json_get(first, "times") || json_get(first, "mean") ||
		json_get(first, "measurements") || json_get(head->json, "primary_metric"));
}

const struct result_format format_hyperfine = { "hyperfine", probe, read_hyperfine, NULL };
