/* pevents: from the names of events to their codes, and back. */
#include "common/filter.h"
#include "report/events.h"

struct settings {
	struct catalog_options catalog;
	struct filter_options io;
	bool list, describe, quiet;
};

static struct error *run(const struct settings *s, char **args)
{
	struct catalog *catalog = NULL;
	struct writer *writer = NULL;
	const struct diag *diag = s->quiet ? NULL : tool_diag();
	struct error *err = catalog_open(&s->catalog, diag, &catalog);

	if (!err)
		err = writer_open(s->io.output, s->io.encoding, &writer);
	if (!err && s->list)
		err = write_event_list(writer_output(writer), catalog, args);
	else if (!err)
		err = write_events(&(struct event_request){ catalog, writer, diag, s->describe },
				   args);
	if (!err)
		err = writer_close(writer);
	writer_free(writer);
	catalog_free(catalog);
	return err;
}

int main(int argc UNUSED, char **argv)
{
	struct settings s = { .catalog.name_raw = true };
	const struct option_spec options[] = {
		OPT_FLAG(0, "list", &s.list, "list the events and metrics that have each WORD"),
		OPT_FLAG(0, "describe", &s.describe, "explain the events or metrics"),
		OPT_STRING(0, "cpuid", "ID", &s.catalog.cpuid,
			   "for this CPU, such as GenuineIntel-6-55-4"),
		OPT_STRING(0, "tables", "DIR", &s.catalog.tables,
			   "use these vendor tables, Linux's or perfmon's"),
		OPT_STRING(0, "sysfs", "DIR", &s.catalog.sysfs, "read the PMUs from DIR, not /sys"),
		FILTER_OPTIONS(&s.io),
		OPT_FLAG('q', "quiet", &s.quiet, "do not say what this machine cannot count"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "pevents",
		.synopsis = "[OPTION]... EVENT...\n"
			    "[OPTION]... --describe EVENT...\n"
			    "[OPTION]... --list [WORD]...",
		.summary =
			"Turn the names of events into records for pcapture, and codes into names.",
		.options = options,
	};
	char **args = tool_parse(&usage, argv + 1);

	if (s.list && s.describe)
		tool_misuse(&usage, "--list and --describe exclude each other");
	if ((s.list || s.describe) && s.io.encoding == ENCODING_BINARY)
		tool_misuse(&usage, "--list and --describe write text only");
	if (!s.list && !*args)
		tool_misuse(&usage, "no event given");
	return tool_status(run(&s, args));
}
