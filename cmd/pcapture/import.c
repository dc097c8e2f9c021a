/* pcapture -i: another tool's recording, under the user's labels. */
#include "import/import.h"
#include "capture/capture-output.h"
#include "capture/describe.h"
#include "model/sums.h"
#include "pcapture/pcapture.h"

struct relabel {
	const struct capture_options *opts;
	struct sink next;
	struct arena arena;
};

static struct error *put_record(void *ctx, struct record *rec)
{
	struct relabel *to = ctx;

	if (rec->type == REC_RUN)
		TRY(describe_label(rec, to->opts, &to->arena));
	return sink_put(to->next, rec);
}

int capture_import(const char *path, const struct capture_options *opts,
		   const struct filter_options *io, const struct diag *diag)
{
	char *paths[] = { (char *)path, NULL };
	struct capture_output file = { 0 };
	struct error *err =
		capture_output_open(&file, io->output, io->encoding, output_kind_for(paths));
	struct sample_sums sums = { writer_sink(file.writer), .writer = file.writer };
	const struct import_options import = { diag, sums_flush_hook(&sums) };
	struct relabel to = { opts, .next = sums_sink(&sums) };
	int status;

	tool_await_input(paths);
	if (!err)
		err = import_file(path, &import, (struct sink){ put_record, &to });
	if (file.writer)
		err = output_finish(writer_output(file.writer),
				    error_worst(err, sums_flush(&sums)));
	sums_release(&sums);
	arena_release(&to.arena);
	status = tool_status(err);
	capture_output_close(&file, opts, tool_diag());
	return status;
}
