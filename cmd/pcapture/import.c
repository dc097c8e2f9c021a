/* pcapture -i: another tool's recording, under the user's labels. */
#include "import/import.h"
#include "capture/describe.h"
#include "pcapture/pcapture.h"

struct relabel {
	const struct capture_options *opts;
	struct writer *writer;
	struct arena arena;
};

static struct error *put_record(void *ctx, struct record *rec)
{
	struct relabel *to = ctx;

	if (rec->type == REC_RUN)
		TRY(describe_label(rec, to->opts, &to->arena));
	return writer_put(to->writer, rec);
}

static struct error *flush_writer(void *writer)
{
	return writer_flush(writer);
}

int capture_import(const char *path, const struct capture_options *opts,
		   const struct filter_options *io, const struct diag *diag)
{
	char *paths[] = { (char *)path, NULL };
	struct filter f = { 0 };
	struct error *err = writer_open(io->output, io->encoding, &f.writer);
	const struct import_options import = { diag, { flush_writer, f.writer } };
	struct relabel to = { .opts = opts, .writer = f.writer };

	tool_survive_interrupt(paths);
	if (!err)
		err = refuse_overwrite(writer_output(f.writer), paths);
	if (!err)
		err = import_file(path, &import, (struct sink){ put_record, &to });
	arena_release(&to.arena);
	return tool_status(filter_close(&f, err));
}
