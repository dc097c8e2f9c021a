#include "oeqa/merge.h"

#include <sys/stat.h>

#include "presult/commands.h"

int cmd_merge(char **args)
{
	struct merge_options opts = { 0 };
	bool no_series = false, quiet = false;
	const struct option_spec options[] = {
		OPT_FLAG('t', "not-add-testseries", &no_series,
			 "do not set TESTSERIES in runs that lack it"),
		OPT_STRING('x', "executed-by", "NAME", &opts.defaults.executed_by,
			   "set EXECUTED_BY in runs that lack it"),
		OPT_FLAG('q', "quiet", &quiet, "print no remarks"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult merge",
		.page = "presult-tests",
		.synopsis = "[OPTION]... BASE TARGET",
		.summary = "Add the OEQA results of BASE to the file or directory TARGET.",
		.options = options,
	};
	char **operands = tool_parse(&usage, args);
	mode_t mask = umask(0);

	umask(mask);
	if (!operands[0] || !operands[1] || operands[2])
		tool_misuse(&usage, "give the results to add, and where to add them");
	opts.defaults.series = !no_series;
	opts.mode = DEFFILEMODE & ~mask;
	opts.diag = quiet ? NULL : tool_diag();
	return tool_status(oeqa_merge(operands[0], operands[1], &opts));
}
