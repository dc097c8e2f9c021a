/* pcapture -i: another tool's recording, under the user's labels. */
#include "import/import.h"
#include "capture/capture-output.h"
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

int capture_import(const char *path, const struct capture_options *opts,
		   const struct filter_options *io, const struct diag *diag)
{
	char *paths[] = { (char *)path, NULL };
	struct capture_output file = { 0 };
	struct error *err =
		capture_output_open(&file, io->output, io->encoding, output_kind_for(paths));
	const struct import_options import = { diag, writer_flush_hook(file.writer) };
	struct relabel to = { .opts = opts, .writer = file.writer };
	int status;

	tool_survive_interrupt(paths);
	if (!err)
		err = import_file(path, &import, (struct sink){ put_record, &to });
	if (file.writer)
		err = output_finish(writer_output(file.writer), err);
	arena_release(&to.arena);
	status = tool_status(err);
	capture_output_close(&file, opts, tool_diag());
	return status;
}
