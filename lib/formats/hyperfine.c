/* hyperfine --export-json: a run for each time that it measured. */
#include <math.h>

#include "formats/emit.h"

static struct error *emit_repetition(const struct result_file *file, const struct record *run,
				     const struct json *time, const struct json *code)
{
	struct metric wall = { .name = "wall-time", .unit = "s" };
	double status = 0;

	if (!json_real(time, &wall.value) || wall.value < 0)
		return result_error(file, time->line, "a time is not a number of seconds");
	TRY(result_put_run(file, run));
	TRY(result_put_metric(file, wall));
	if (code && (!json_real(code, &status) || fabs(status) > UINT32_MAX))
		return result_put_end(file, 1, "killed by a signal");
	return result_put_end(file, (int64_t)status, NULL);
}

static struct error *read_result(const struct result_file *file, const struct json *result,
				 struct arena *arena)
{
	const char *command = json_string(json_get(result, "command"));
	const struct json *times = json_get(result, "times");
	const struct json *code = json_first(json_get(result, "exit_codes"));
	struct record run;

	if (!command)
		return result_error(file, result->line, "a result has no \"command\"");
	if (!json_is(times, JSON_ARRAY) || !times->first)
		return result_error(file, result->line, "the result of '%s' has no \"times\"",
				    command);
	imported_run_init(&run, "hyperfine", command);
	json_for_each(parameter, json_get(result, "parameters"))
		TRY(result_locate(
			file, parameter->line,
			imported_run_configure(&run, arena, parameter->key, parameter->text)));
	json_for_each(time, times) {
		record_set_u64(&run, F_REP, record_u64(&run, F_REP) + 1);
		TRY(emit_repetition(file, &run, time, code));
		code = code ? code->next : NULL;
	}
	return NULL;
}

static struct error *read_results(const struct result_file *file, const struct json *root,
				  struct arena *arena)
{
	json_for_each(result, json_get(root, "results"))
		TRY(read_result(file, result, arena));
	return NULL;
}

struct error *read_hyperfine(const struct result_file *file)
{
	return result_read_tree(file, read_results);
}
