#include "formats/table.h"

#include "formats/lookalike.h"
#include "formats/xml.h"
#include "stream/binary.h"

/* Where two probes know a file, the first has it. */
#define FORMATS(ROW)                 \
	ROW(format_junit)            \
	ROW(format_nunit)            \
	ROW(format_xunit)            \
	ROW(format_trx)              \
	ROW(format_tap)              \
	ROW(format_ptest)            \
	ROW(format_buildperf)        \
	ROW(format_go_bench)         \
	ROW(format_go_json)          \
	ROW(format_cargo)            \
	ROW(format_criterion)        \
	ROW(format_google_benchmark) \
	ROW(format_catch2)           \
	ROW(format_catch2_xml)       \
	ROW(format_jmh)              \
	ROW(format_pytest_benchmark) \
	ROW(format_benchmarkdotnet)  \
	ROW(format_hyperfine)        \
	ROW(format_hyperfine_csv)    \
	ROW(format_perf_stat)        \
	ROW(format_github_action)    \
	ROW(format_bencher)          \
	ROW(format_pprof)            \
	ROW(format_folded)           \
	ROW(format_oeqa)             \
	ROW(format_csv)

#define DECLARE(format) extern const struct result_format format;
#define POINT_AT(format) &(format),
FORMATS(DECLARE)
static const struct result_format *const formats[] = { FORMATS(POINT_AT) NULL };

/* How much chatter may come before the first line that tells. */
#define HEAD_MAX MIB

/* Most JSON tells in so many bytes. */
#define JSON_STEP (2 * KIB)

static bool ask_probes(struct result_file *file, struct file_head head)
{
	head.is_named = !file->path;
	for (size_t i = 0; !file->format && formats[i]; i++)
		if (formats[i]->probe(&head))
			file->format = formats[i];
	return file->format;
}

static struct error *build_tree(void *builder, const struct json_event *event)
{
	return json_build(builder, event, 0);
}

static struct error *probe_pieces(struct result_file *file, struct json_parser *parser,
				  struct json_builder *tree, struct str text)
{
	for (size_t fed = 0, end = JSON_STEP; fed < text.len; fed = end, end *= 2) {
		struct error *err;

		blank_non_numbers(
			(struct str){ text.ptr, MIN(text.len, end + strlen("-Infinity")) });
		err = json_parser_feed(parser,
				       str_span(text.ptr + fed, text.ptr + MIN(text.len, end)));

		/* If a format knows broken JSON, its reader will say what is wrong. */
		if (ask_probes(file, (struct file_head){ .json = tree->root })) {
			error_free(err);
			break;
		}
		TRY(err);
	}
	return NULL;
}

static struct error *identify_json(struct result_file *file, struct str text, bool whole,
				   enum file_kind *kind)
{
	struct arena arena = { 0 };
	struct json_builder tree = { .arena = &arena };
	struct json_parser *parser = json_parser_new(input_name(file->in), build_tree, &tree);
	struct error *err;

	text = arena_str(&arena, text);
	err = parser && text.ptr ? probe_pieces(file, parser, &tree, text) : error_nomem();
	*kind = json_looks_like_results(tree.root) ? FILE_UNREADABLE : FILE_MARKUP;
	if (!err && whole && !file->format && (err = json_parser_finish(parser)))
		*kind = FILE_OTHER;
	json_parser_free(parser);
	arena_release(&arena);
	return err;
}

struct xml_probe {
	struct result_file *file;
	enum file_kind *kind;
};

static struct error *probe_element(void *ctx, struct xml_element *e)
{
	struct xml_probe *p = ctx;

	if (*p->kind == FILE_OTHER)
		*p->kind = FILE_MARKUP;
	if (xml_looks_like_results(e))
		*p->kind = FILE_UNREADABLE;
	if (e->depth == 1 && ask_probes(p->file, (struct file_head){ .element = e->name }))
		return error_of(ERROR_NEGATIVE, "known");
	return NULL;
}

static struct error *identify_xml(struct result_file *file, struct str text, bool whole,
				  enum file_kind *kind)
{
	return xml_read_start(file->in, text, whole, probe_element,
			      &(struct xml_probe){ file, kind });
}

static struct error *identify_lines(struct result_file *file, struct str start)
{
	char *copy = str_dup(start);
	struct str text = { copy, start.len };
	struct file_head head = { .text = text };
	struct buf plain = { 0 };
	struct error *err = NULL;

	if (!copy)
		return error_nomem();
	end_lines_in_lf(text);
	while (!err && !file->format && str_line(&text, &head.line)) {
		err = strip_colour(&plain, &head.line);
		if (str_trim(head.line).len && !ask_probes(file, head))
			head.text = STR("");
	}
	buf_release(&plain);
	free(copy);
	return err;
}

static bool is_record(struct str line)
{
	struct str type, field;

	str_split(&line, '\t', &type);
	if (!str_split(&line, '\t', &field))
		return schema_type(type) != REC_UNKNOWN;
	return (schema_type(type) != REC_UNKNOWN || schema_is_type_name(type)) &&
	       memchr(field.ptr, '=', field.len);
}

/* The first line that is neither blank nor a comment. */
static bool first_line(struct str text, struct str *line)
{
	while (str_line(&text, line))
		if (str_trim(*line).len && line->ptr[0] != '#')
			return true;
	return false;
}

static struct error *peek(struct input *in, size_t want, struct str *head, bool *whole)
{
	TRY(input_peek(in, want, head));
	*whole = head->len < want;
	return NULL;
}

/* Reads no further than the end of the first line. */
static struct error *is_stream(struct input *in, bool *yes)
{
	struct str head = STR(""), line;
	bool whole = false, found = false;

	while (!found && !whole && head.len < HEAD_MAX) {
		TRY(peek(in, input_buffered(in).len + 1, &head, &whole));
		*yes = head.len && is_frame_tag(head.ptr[0]);
		if (*yes)
			return NULL;
		found = first_line(head, &line) && line.ptr + line.len < head.ptr + head.len;
	}
	*yes = first_line(head, &line) && is_record(line);
	return NULL;
}

struct error *result_identify(struct result_file *file, enum file_kind *kind)
{
	struct error *err = NULL;
	struct str head, start;
	bool stream, whole;

	*kind = FILE_OTHER;
	TRY(is_stream(file->in, &stream));
	if (stream) {
		*kind = FILE_STREAM;
		return NULL;
	}
	TRY(peek(file->in, HEAD_MAX, &head, &whole));
	start = str_trim(head);
	if (!first_line(head, &(struct str){ 0 }) &&
	    (str_find(head, "\n") || !str_find(start, "\r")))
		*kind = FILE_EMPTY;
	else if (str_starts(start, "{") || str_starts(start, "["))
		err = identify_json(file, head, whole, kind);
	else if (str_starts(start, "//") || str_starts(start, "/*"))
		*kind = FILE_MARKUP; /* JSON with comments, which programs do not write */
	else if (str_starts(start, "<"))
		err = identify_xml(file, head, whole, kind);

	/* A log may start with a bracket too. */
	if (!file->format && (err || *kind == FILE_OTHER))
		err = error_worst(err, identify_lines(file, head));
	if (!file->format)
		return err;
	*kind = FILE_RESULTS;
	error_free(err);
	return NULL;
}

const struct result_format *result_format_by_suffix(struct str name)
{
	size_t i = 0;

	while (formats[i] && !(formats[i]->suffix && str_ends(name, formats[i]->suffix)))
		i++;
	return formats[i];
}

const struct result_format *result_format_called(struct str name)
{
	size_t i = 0;

	while (formats[i] && !str_is(name, formats[i]->name))
		i++;
	return formats[i];
}

void result_formats_list(struct buf *out)
{
	for (size_t i = 0; formats[i]; i++)
		if (result_format_called(str_from(formats[i]->name)) == formats[i])
			buf_printf(out, "%s%s", i ? ", " : "", formats[i]->name);
}

struct error *result_read(struct result_file *file)
{
	struct error *err;

	file->tests.quota = file->benchmarks.quota = quota_of(1);
	err = file->format->read(file);
	if (!err)
		err = error_at(bench_list_emit(&file->benchmarks, file->format->name, file->sink),
			       "%s", input_name(file->in));
	test_list_release(&file->tests);
	bench_list_release(&file->benchmarks);
	return error_worst(err, file->cut);
}
