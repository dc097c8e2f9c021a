#include "common/filter.h"

struct error *option_encoding(const struct option_spec *spec, const char *text UNUSED)
{
	static const char *const names[] = {
		[ENCODING_TEXT] = "text",
		[ENCODING_BINARY] = "binary",
		[ENCODING_JSON] = "json",
	};
	struct filter_options *opts = spec->target;

	for (enum encoding e = ENCODING_TEXT; e < ARRAY_SIZE(names); e++)
		if (!strcmp(spec->name, names[e]))
			opts->encoding = e;
	return NULL;
}

enum output_kind output_kind_for(char **paths)
{
	return tool_reads_pipe(paths) ? OUTPUT_LIVE : OUTPUT_PRIVATE;
}

struct error *filter_open_output(struct filter *f, const struct filter_options *opts, char **paths)
{
	struct output *out;

	*f = (struct filter){ 0 };
	tool_await_input(paths);
	TRY(output_open(opts->output, output_kind_for(paths), &out));
	TRY(writer_on(out, opts->encoding, &f->writer));
	for (; *paths; paths++)
		TRY(output_check_input(out, *paths));
	return NULL;
}

struct error *filter_open(struct filter *f, const struct filter_options *opts, char **paths)
{
	TRY(filter_open_output(f, opts, paths));
	TRY(reader_open((const char *const *)paths, tool_diag(), &f->reader));
	reader_on_pause(f->reader, writer_flush_hook(f->writer));
	return NULL;
}

struct error *filter_pump(struct filter *f, struct sink stage)
{
	struct error *err = reader_drain(f->reader, stage);

	if (!error_is_cut(err))
		return err;
	f->cut = err;
	return NULL;
}

struct error *filter_close(struct filter *f, struct error *err)
{
	if (f->writer)
		err = output_finish(writer_output(f->writer), err);
	if (err && err->kind < ERROR_CUT) {
		diag_error(tool_diag(), f->cut);
	} else if (f->cut) {
		if (err && *err->message)
			diag_say(tool_diag(), "%s", err->message);
		error_free(err);
		err = f->cut;
	}
	writer_free(f->writer);
	reader_free(f->reader);
	return err;
}
