#include "common/filter.h"
#include "report/threads.h"

struct options {
	struct filter_options io;
	bool summary, off_cpu, wall, quiet;
	enum format format;
};

static enum waits_mode mode_of(const struct options *opts)
{
	if (opts->summary)
		return WAITS_SUMMARY;
	if (opts->wall)
		return WAITS_WALL;
	return opts->off_cpu ? WAITS_OFF_CPU : WAITS_SLICES;
}

static struct error *conclude(struct filter *f, struct waits *waits, const struct options *opts)
{
	const struct waits_totals *totals;

	TRY(waits_finish(waits, opts->quiet ? NULL : tool_diag(), &totals));
	if (!opts->summary)
		return NULL;
	return write_thread_table(writer_output(f->writer), opts->format, totals);
}

static struct error *run(const struct options *opts, char **paths)
{
	struct waits *waits = NULL;
	struct filter f;
	struct error *err = filter_open(&f, &opts->io, paths);

	if (!err) {
		waits = waits_new(mode_of(opts), writer_sink(f.writer));
		err = waits ? filter_pump(&f, waits_sink(waits)) : error_nomem();
	}
	if (!err)
		err = conclude(&f, waits, opts);
	waits_free(waits);
	return filter_close(&f, err);
}

int main(int argc UNUSED, char **argv)
{
	struct options opts = { .format = FORMAT_UNSET };
	const struct option_spec options[] = {
		OPT_FLAG(0, "off-cpu", &opts.off_cpu, "replace the samples with waits"),
		OPT_FLAG(0, "wall", &opts.wall, "keep samples and waits, as one event"),
		OPT_FLAG(0, "summary", &opts.summary, "print a row for each thread"),
		OPT_CHOICE('f', "format", "FORMAT", &opts.format, format_names,
			   "of the summary: text, tsv, json or markdown"),
		OPT_FLAG('q', "quiet", &opts.quiet, "make no remarks"),
		FILTER_OPTIONS(&opts.io),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pctxsw",
		.synopsis = "[--off-cpu | --wall | --summary] [OPTION]... [FILE]...",
		.summary = "Turn context switches into threads, slices and waits.",
		.options = options,
	};
	char **paths = tool_parse(&usage, argv + 1);

	if (opts.off_cpu + opts.wall + opts.summary > 1)
		tool_misuse(&usage, "choose one of --off-cpu, --wall and --summary");
	if (opts.format != FORMAT_UNSET && !opts.summary)
		tool_misuse(&usage, "--format goes with --summary");
	if (opts.format == FORMAT_UNSET)
		opts.format = format_by_suffix(opts.io.output);
	return tool_status(run(&opts, paths));
}
