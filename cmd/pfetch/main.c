/* pfetch: the one tool that uses the network. */
#include "common/filter.h"
#include "fetch/debuginfo.h"
#include "fetch/fetch.h"

enum { JOBS_MAX = 4096 };

/* clang-format off */
#define QUIET_OPTION(quiet) OPT_FLAG('q', "quiet", quiet, "say nothing but errors")

#define CLONE_OPTIONS(opts) \
	OPT_STRING(0, "remote", "URL", &(opts)->remote, "fetch from this git repository"), \
	OPT_STRING(0, "reference", "DIR", &(opts)->reference, "borrow objects from this clone"), \
	OPT_STRING(0, "prefix", "DIR", &(opts)->prefix, "install under DIR, not ~/.local")
/* clang-format on */

static int run_upgrade(char **args)
{
	struct fetch_options opts = { .tool = "perfpipe", .channel = "stable" };
	bool quiet = false;
	const struct option_spec options[] = {
		OPT_STRING(0, "tool", "NAME", &opts.tool, "perfpipe, perf, or a recipe of yours"),
		CLONE_OPTIONS(&opts),
		OPT_NUMBER('j', "jobs", "N", &opts.jobs, 1, JOBS_MAX, "build with N processes"),
		QUIET_OPTION(&quiet),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pfetch upgrade",
		.synopsis = "[OPTION]... [stable|rc|next|devel|distro]",
		.summary = "Get, build and install the newest version; distro steps back to the "
			   "system's.",
		.options = options,
	};

	args = tool_parse(&usage, args);
	if (args[0] && args[1])
		tool_misuse(&usage, "more than one channel given");
	if (args[0])
		opts.channel = args[0];
	return tool_status(fetch_upgrade(&opts, quiet ? NULL : tool_diag()));
}

static int run_events(char **args)
{
	struct fetch_options opts = { 0 };
	bool quiet = false;
	const struct option_spec options[] = { CLONE_OPTIONS(&opts), QUIET_OPTION(&quiet),
					       OPT_END };
	const struct usage usage = {
		.command = "pfetch events",
		.synopsis = "[OPTION]...",
		.summary = "Get the vendors' event tables, for pevents and pcapture.",
		.options = options,
	};

	args = tool_parse(&usage, args);
	if (*args)
		tool_misuse(&usage, "unexpected '%s'", *args);
	return tool_status(fetch_tables(&opts, quiet ? NULL : tool_diag()));
}

static int run_debuginfo(char **args)
{
	struct debuginfo_options opts = { 0 };
	struct filter_options io = { 0 };
	bool quiet = false;
	const struct option_spec options[] = {
		OPT_STRING(0, "remote", "URL", &opts.urls, "ask this server, not $DEBUGINFOD_URLS"),
		OPT_DURATION(0, "timeout", "SECONDS", &opts.timeout,
			     "give up on a server that is silent so long (30)"),
		OPT_FLAG(0, "kernel", &opts.kernel, "get the kernel's debug files too"),
		LOCATE_OPTIONS(&opts.locate),
		FILTER_OPTIONS(&io),
		QUIET_OPTION(&quiet),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pfetch debuginfo",
		.synopsis = "[OPTION]... [FILE]...",
		.summary = "Pass a stream on, and fill the cache with what it takes to name it.",
		.options = options,
	};
	struct debuginfo *stage = NULL;
	struct filter f;
	struct error *err = filter_open(&f, &io, tool_parse(&usage, args));
	int status;

	if (!err)
		err = debuginfo_new(&opts, quiet ? NULL : tool_diag(), writer_sink(f.writer),
				    &stage);
	if (!err)
		err = filter_pump(&f, debuginfo_sink(stage));
	status = tool_status(filter_close(&f, err));
	status = tool_status(debuginfo_close(stage)) ?: status;
	vec_release(&opts.locate.debug_dirs);
	return status;
}

int main(int argc UNUSED, char **argv)
{
	static const struct subcommand commands[] = {
		{ "upgrade", "build and install the newest perfpipe, or perf", run_upgrade },
		{ "events", "get the vendors' event tables", run_events },
		{ "debuginfo", "get the debug files for a stream from debuginfod", run_debuginfo },
		{ 0 },
	};
	const struct usage usage = {
		.command = "pfetch",
		.synopsis = "COMMAND [OPTION]... [ARGUMENT]...",
		.summary = "Get upgrades, event tables and debug files.",
	};

	return tool_dispatch(&usage, commands, argv + 1);
}
