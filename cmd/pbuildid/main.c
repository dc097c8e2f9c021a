#include <unistd.h>

#include "common/filter.h"
#include "common/heap.h"
#include "model/sums.h"
#include "pbuildid/cache.h"
#include "symbols/namer.h"
#include "task/scrub.h"

struct options {
	struct filter_options io;
	struct locate_options where;
	struct namer_options names;
	strvec kept;
	bool quiet;
	bool list, add, gc, pack;
};

static struct error *name_all(struct filter *f, char **paths, struct namer *namer)
{
	struct sample_sums sums = { namer_sink(namer), f->writer, .asks_in_turn = !*paths };
	struct error *err;

	reader_on_pause(f->reader, sums_flush_hook(&sums));
	err = filter_pump(f, sums_sink(&sums));
	err = error_worst(err, sums_flush(&sums));
	sums_release(&sums);
	return err;
}

static struct error *name_command(char **paths, const struct options *opts)
{
	struct locator *locator = NULL;
	struct namer *namer = NULL;
	struct filter f;
	struct error *err;

	heap_prefer_huge_pages();
	err = filter_open(&f, &opts->io, paths);
	if (!err)
		err = locator_new(&opts->where, &locator);
	if (!err)
		err = namer_new(locator, &opts->names, writer_sink(f.writer), &namer);
	if (!err)
		err = name_all(&f, paths, namer);
	if (!err && !opts->quiet)
		namer_report(namer, tool_diag());
	err = filter_close(&f, err);

	/* The next tool waits for the end, and need not wait while we unmap large files. */
	if (!err)
		close(STDOUT_FILENO);
	namer_free(namer);
	locator_free(locator);
	return err;
}

static struct error *run(char **operands, const struct options *opts)
{
	if (opts->list)
		return list_command(operands, opts->io.output);
	if (opts->add)
		return add_command(operands, &opts->where);
	if (opts->pack)
		return pack_command(operands, &opts->where, opts->io.output);
	return opts->gc ? gc_command(operands) : name_command(operands, opts);
}

int main(int argc UNUSED, char **argv)
{
	struct options opts = { 0 };
	const struct option_spec options[] = {
		OPT_FLAG(0, "lines", &opts.names.lines, "add source files and lines"),
		OPT_FLAG(0, "no-inline", &opts.names.no_inline, "leave inlined functions out"),
		OPT_LIST(0, "keep", "FIELD", &opts.kept,
			 "pass on regs, iregs or raw, which may hold secrets"),
		LOCATE_OPTIONS(&opts.where),
		FILTER_OPTIONS(&opts.io),
		OPT_FLAG('q', "quiet", &opts.quiet, "make no remarks"),
		OPT_HEADING("Instead of naming, for streams, ELF files or directories"),
		OPT_FLAG(0, "list", &opts.list, "print build IDs and paths"),
		OPT_FLAG(0, "add", &opts.add, "copy the files to the cache"),
		OPT_FLAG(0, "pack", &opts.pack, "write a tar of them, to unpack as a --debug-dir"),
		OPT_FLAG(0, "gc", &opts.gc, "trim the cache to its limit, or to SIZE"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pbuildid",
		.synopsis = "[OPTION]... [FILE]...\n"
			    "(--list | --add | --pack) [OPTION]... [FILE]...\n"
			    "--gc [SIZE]",
		.summary = "Unwind the stacks of a stream, and name its addresses.",
		.options = options,
	};
	char **operands = tool_parse(&usage, argv + 1);
	int modes = opts.list + opts.add + opts.gc + opts.pack;
	struct error *err = NULL;

	if (modes > 1)
		tool_misuse(&usage, "give only one of --list, --add, --pack and --gc");
	if (modes && (opts.names.lines || opts.names.no_inline || opts.kept.len ||
		      opts.io.encoding != ENCODING_AUTO))
		tool_misuse(&usage,
			    "--lines, --no-inline, --keep, --binary and --text are for naming");
	if ((opts.add || opts.gc) && opts.io.output)
		tool_misuse(&usage, "--add and --gc have no output");
	vec_for_each(field, &opts.kept)
		err = err ? err : scrub_parse_keep(*field, &opts.names.keep);
	if (!err)
		err = run(operands, &opts);
	vec_release(&opts.kept);
	vec_release(&opts.where.debug_dirs);
	return tool_status(err);
}
