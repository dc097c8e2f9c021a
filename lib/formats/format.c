#include "formats/format.h"

#include <errno.h>

#include "base/credentials.h"
#include "base/number.h"

#define CSI "\033["

/* Within what nanoseconds in 64 bits can hold. */
#define SECONDS_MAX 1e10

/* What a value takes in a tree, with a short key and text. */
enum { JSON_VALUE_SIZE = 96 };

struct error *result_locate(const struct result_file *file, unsigned long line, struct error *err)
{
	return error_at(err, "%s: line %lu", input_name(file->in), line);
}

void result_cut(struct result_file *file, const char *fmt, ...)
{
	va_list args;

	if (file->cut)
		return;
	va_start(args, fmt);
	file->cut = error_vof(ERROR_CUT, fmt, args);
	va_end(args);
	file->cut = result_locate(file, file->line, error_at(file->cut, "cut short"));
}

struct error *result_sibling(const struct result_file *file, const char *name, struct buf *out)
{
	struct error *err;

	buf_clear(out);
	err = file->read_sibling ? file->read_sibling(file, name, out) : NULL;
	if (!err)
		return input_decode(name, quota_of(1).limit, out);
	if (err->errnum != ENOENT && err->errnum != ENAMETOOLONG)
		return err;
	error_free(err);
	return NULL;
}

void end_lines_in_lf(struct str text)
{
	if (str_find(text, "\n") || !text.len || memchr(text.ptr, '\0', text.len))
		return;
	for (char *at; (at = memchr(text.ptr, '\r', text.len));
	     text = str_span(at, text.ptr + text.len))
		*at = '\n';
}

struct error *result_slurp(struct result_file *file, struct str *text)
{
	TRY(input_slurp(file->in, quota_of(1).limit, text));
	end_lines_in_lf(*text);
	return NULL;
}

/* What follows the parameters of a sequence, and the letter that ends it. */
static struct str after_sequence(struct str rest)
{
	while (rest.len && rest.ptr[0] >= ' ' && rest.ptr[0] < '@')
		rest = str_skip(rest, 1);
	return rest.len && rest.ptr[0] >= '@' && rest.ptr[0] <= '~' ? str_skip(rest, 1) : rest;
}

struct error *strip_colour(struct buf *scratch, struct str *line)
{
	struct str rest = *line;
	const char *at;

	buf_clear(scratch);
	while ((at = str_find(rest, CSI))) {
		buf_put_str(scratch, str_span(rest.ptr, at));
		rest = after_sequence(str_span(at + strlen(CSI), rest.ptr + rest.len));
	}
	if (rest.ptr == line->ptr)
		return NULL;
	buf_put_str(scratch, rest);
	*line = buf_str(scratch);
	return buf_error(scratch);
}

struct error *result_read_lines(struct result_file *file,
				struct error *(*on_line)(void *ctx, struct str line), void *ctx)
{
	struct buf scratch = { 0 };
	struct error *err = NULL;
	struct str text, line;

	TRY(result_slurp(file, &text));
	while (!err && str_line(&text, &line)) {
		char *place = (char *)line.ptr;

		file->line++;
		err = strip_colour(&scratch, &line);
		if (!err && line.ptr != place)
			line.ptr = memcpy(place, line.ptr, line.len);
		if (!err)
			err = on_line(ctx, line);
	}
	buf_release(&scratch);
	return result_locate(file, file->line, err);
}

void blank_non_numbers(struct str json)
{
	char *text = (char *)json.ptr;
	bool quoted = false;

	for (size_t i = 0; i < json.len; i++) {
		struct str rest = str_skip(json, i);

		if (quoted || text[i] == '"') {
			quoted ^= text[i] == '"';
			i += text[i] == '\\';
			continue;
		}
		str_eat(&rest, "-");
		if (!str_eat(&rest, "NaN") && !str_eat(&rest, "Infinity"))
			continue;
		memset(text + i, ' ', json.len - i - rest.len);
		text[i] = '[';
		text[i + 1] = ']';
	}
}

struct error *result_parse_json(const char *name, struct str text, struct arena *arena,
				const struct json **root)
{
	blank_non_numbers(text);
	return json_parse_at_most(quota_of(1).limit / JSON_VALUE_SIZE, name, text, arena, root);
}

struct error *result_read_json(struct result_file *file,
			       struct error *(*read)(struct result_file *file,
						     const struct json *root))
{
	struct arena arena = { 0 };
	const struct json *root;
	struct error *err;
	struct str text;

	TRY(result_slurp(file, &text));
	err = result_parse_json(input_name(file->in), text, &arena, &root);
	if (!err)
		err = read(file, root);
	arena_release(&arena);
	return err;
}

struct error *parse_json_line(struct str line, struct arena *arena, const struct json **object)
{
	struct error *err;

	arena_clear(arena);
	*object = NULL;
	if (!str_starts(line, "{\""))
		return NULL;
	err = result_parse_json("", line, arena, object);
	if (!err)
		return NULL;
	error_free(err);
	return error_new("not a whole JSON object");
}

struct str json_text(const struct json *object, const char *key)
{
	const struct json *member = json_get(object, key);

	return member ? member->text : STR("");
}

struct error *result_number(const struct result_file *file, const struct json *object,
			    const char *key, double *out)
{
	if (json_real(json_get(object, key), out))
		return NULL;
	return result_error(file, json_get(object, key) ?: object,
			    "a benchmark's \"%s\" is not a number", key);
}

void result_mask(struct result_file *file, struct buf *out, struct str command)
{
	buf_clear(out);
	mask_credentials(out, command);
	file->has_secrets |= !str_eq(buf_str(out), command);
}

void result_run_init(const struct result_file *file, struct record *run)
{
	record_init(run, REC_RUN);
	record_set_text(run, F_NAME, file->format->name);
	record_set_text(run, F_SOURCE, file->format->name);
}

struct error *result_put_run(const struct result_file *file, const struct record *run,
			     uint64_t hash)
{
	struct record copy = *run;
	char batch[BATCH_NAME_SIZE];

	run_set_batch(&copy, batch, hash);
	return sink_put(file->sink, &copy);
}

struct error *result_put_count(const struct result_file *file, struct str event, uint64_t value,
			       struct str unit)
{
	struct record rec;

	record_init(&rec, REC_COUNT);
	record_set_str(&rec, F_EVENT, event);
	record_set_u64(&rec, F_VALUE, value);
	if (unit.len)
		record_set_str(&rec, F_UNIT, unit);

	/* It was counted all the time, or has been scaled as if. */
	record_set_u64(&rec, F_ENABLED, 1);
	record_set_u64(&rec, F_RUNNING, 1);
	return sink_put(file->sink, &rec);
}

struct error *result_put_end(const struct result_file *file)
{
	struct record end;

	record_init(&end, REC_END);
	record_set_i64(&end, F_STATUS, 0);
	return file->cut ? NULL : sink_put(file->sink, &end);
}

struct error *result_put_tests(struct result_file *file)
{
	struct record run;

	TRY(error_at(test_list_number_repeats(&file->tests), "%s", input_name(file->in)));
	result_run_init(file, &run);
	record_set_text(&run, F_RUN_ID, file->path);
	TRY(result_put_run(file, &run, test_list_hash(&file->tests)));
	TRY(test_list_emit(&file->tests, file->sink, NULL));
	return result_put_end(file);
}

bool parse_seconds(struct str text, uint64_t *nanoseconds)
{
	double seconds;

	if (!parse_real(str_trim(text), &seconds) || seconds < 0 || seconds > SECONDS_MAX)
		return false;
	*nanoseconds = (uint64_t)(seconds * (double)NSEC_PER_SEC + 0.5);
	return true;
}
