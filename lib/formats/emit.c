#include "formats/emit.h"

#include <errno.h>

#include "base/number.h"

/* Within what nanoseconds in 64 bits can hold. */
#define SECONDS_MAX 1e10

struct error *result_locate(const struct result_file *file, unsigned long line, struct error *err)
{
	return error_at(err, "%s: line %lu", input_name(file->in), line);
}

struct error *result_error(const struct result_file *file, unsigned long line, const char *fmt, ...)
{
	struct error *err;
	va_list args;

	va_start(args, fmt);
	err = error_vof(ERROR_TROUBLE, fmt, args);
	va_end(args);
	return result_locate(file, line, err);
}

struct error *result_cut(const struct result_file *file, unsigned long line, const char *fmt, ...)
{
	struct error *err;
	va_list args;

	va_start(args, fmt);
	err = error_vof(ERROR_CUT, fmt, args);
	va_end(args);
	return result_locate(file, line, error_at(err, "cut short"));
}

struct error *result_sibling(const struct result_file *file, const char *name, struct buf *out,
			     bool *found)
{
	struct error *err;

	*found = false;
	if (!file->read_sibling)
		return NULL;
	err = file->read_sibling(file, name, out);
	*found = !err;
	if (err && err->errnum != ENOENT && err->errnum != ENAMETOOLONG)
		return err;
	error_free(err);
	return NULL;
}

struct error *result_read_tree(const struct result_file *file,
			       struct error *(*read)(const struct result_file *file,
						     const struct json *root, struct arena *arena))
{
	struct arena arena = { 0 };
	const struct json *root;
	struct error *err;
	struct str text;

	TRY(input_slurp(file->in, RESULT_FILE_MAX, &text));
	err = json_parse(input_name(file->in), text, &arena, &root);
	if (!err)
		err = read(file, root, &arena);
	arena_release(&arena);
	return err;
}

void imported_run_init(struct record *run, const char *source, const char *name)
{
	record_init(run, REC_RUN);
	record_set_text(run, F_SOURCE, source);
	record_set_text(run, F_NAME, name);
}

struct error *imported_run_configure(struct record *run, struct arena *arena, struct str key,
				     struct str value)
{
	const char *full = arena_printf(arena, "config.%.*s", STR_ARG(key));

	value = arena_str(arena, value);
	if (!full || !value.ptr)
		return error_nomem();
	return record_add_extra(run, arena, str_from(full), value);
}

void imported_run_set_revision(struct record *run, const struct json *layer)
{
	uint64_t count;

	record_set_text(run, F_BRANCH, json_string(json_get(layer, "branch")));
	record_set_text(run, F_COMMIT, json_string(json_get(layer, "commit")));
	if (json_u64(json_get(layer, "commit_count"), &count))
		record_set_u64(run, F_COMMITS, count);
}

struct error *result_put_run(const struct result_file *file, const struct record *run)
{
	struct record *copy = record_dup(run);
	struct error *err = copy ? sink_put(file->sink, copy) : error_nomem();

	free(copy);
	return err;
}

struct error *result_put_metric(const struct result_file *file, struct metric metric)
{
	struct record rec;

	record_init(&rec, REC_METRIC);
	record_set_text(&rec, F_NAME, metric.name);
	record_set_real(&rec, F_AMOUNT, metric.value);
	record_set_text(&rec, F_UNIT, metric.unit);
	record_set_text(&rec, F_BETTER, metric.higher_is_better ? "higher" : NULL);
	return sink_put(file->sink, &rec);
}

struct error *result_put_end(const struct result_file *file, int64_t status, const char *reason)
{
	struct record rec;

	record_init(&rec, REC_END);
	record_set_i64(&rec, F_STATUS, status);
	record_set_text(&rec, F_REASON, reason);
	return sink_put(file->sink, &rec);
}

uint64_t duration_of_seconds(struct str text)
{
	double seconds;

	if (!parse_real(str_trim(text), &seconds) || seconds < 0 || seconds > SECONDS_MAX)
		return NO_DURATION;
	return (uint64_t)(seconds * (double)NSEC_PER_SEC + 0.5);
}
