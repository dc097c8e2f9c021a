#include "common/filter.h"
#include "presult/commands.h"
#include "source/source.h"

static struct error *print_sources(char **specs, struct writer *writer, const struct diag *diag)
{
	const struct source_options opts = { .diag = diag, .pause = writer_flush_hook(writer) };
	struct error *cut = NULL;

	do {
		struct error *err = source_read(*specs ? *specs : "-", &opts, writer_sink(writer));

		if (err) {
			diag_error(tool_diag(), cut);
			cut = err;
		}
	} while ((!cut || error_is_cut(cut)) && *specs && *++specs);
	return cut;
}

int cmd_cat(char **args)
{
	struct filter_options io = { 0 };
	bool quiet = false;
	const struct option_spec options[] = {
		FILTER_OPTIONS(&io),
		OPT_CALL(0, "json", NULL, option_encoding, &io, "write JSON Lines"),
		OPT_FLAG('q', "quiet", &quiet, "print no remarks"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult cat",
		.page = "presult-tests",
		.synopsis = "[OPTION]... [SOURCE]...",
		.summary = "Print results of any kind as a stream of records.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args);
	struct filter f;
	struct error *err = filter_open_output(&f, &io, specs);

	if (!err)
		err = print_sources(specs, f.writer, quiet ? NULL : tool_diag());
	return tool_status(filter_close(&f, err));
}
