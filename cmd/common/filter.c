#include "common/filter.h"

#include <sys/stat.h>
#include <unistd.h>

struct error *option_encoding(const struct option_spec *spec, const char *text UNUSED)
{
	static const char *const names[] = {
		[ENCODING_TEXT] = "text",
		[ENCODING_BINARY] = "binary",
		[ENCODING_JSON] = "json",
	};
	struct filter_options *opts = spec->target;

	for (enum encoding e = 0; e < ARRAY_SIZE(names); e++)
		if (!strcmp(spec->name, names[e]))
			opts->encoding = e;
	opts->chosen = true;
	return NULL;
}

static bool is_same_file(const char *path, const struct stat *other)
{
	struct stat st;

	if (strcmp(path, "-") ? stat(path, &st) : fstat(STDIN_FILENO, &st))
		return false;
	return st.st_dev == other->st_dev && st.st_ino == other->st_ino;
}

struct error *refuse_overwrite(struct output *out, char **paths)
{
	struct stat st;
	bool same;

	if (fstat(output_fd(out), &st) || !S_ISREG(st.st_mode))
		return NULL;
	for (same = !*paths && is_same_file("-", &st); *paths; paths++)
		same |= is_same_file(*paths, &st);
	return same ? error_new("%s is also the input; write to another file", output_name(out)) :
		      NULL;
}

struct error *filter_open(struct filter *f, const struct filter_options *opts, char **paths)
{
	*f = (struct filter){ 0 };
	tool_survive_interrupt(paths);
	TRY(reader_open((const char *const *)paths, tool_diag(), &f->reader));
	TRY(writer_open(opts->output, opts->encoding, &f->writer));
	TRY(refuse_overwrite(writer_output(f->writer), paths));
	f->follow_input = !opts->chosen;
	reader_on_pause(f->reader, writer_flush_hook(f->writer));
	return NULL;
}

struct error *filter_pump(struct filter *f, struct sink stage)
{
	struct record *first;
	struct error *err = reader_next(f->reader, &first);

	if (f->follow_input)
		writer_answer(f->writer, reader_was_binary(f->reader));
	if (first)
		err = reader_give(f->reader, first, stage);
	if (first && !err)
		err = reader_drain(f->reader, stage);
	if (!error_is_cut(err))
		return err;
	f->cut = err;
	return NULL;
}

struct error *filter_close(struct filter *f, struct error *err)
{
	/* Trouble before the first byte leaves an existing file as it was. */
	bool keep_old = err && f->writer && output_is_empty(writer_output(f->writer));

	if (f->writer && !keep_old)
		err = error_worst(err, writer_close(f->writer));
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
