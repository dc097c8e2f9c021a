#include "presult/commands.h"
#include "report/junit-file.h"

int cmd_junit(char **args)
{
	struct junit_request r = { 0 };
	bool quiet = false;
	const struct option_spec options[] = {
		OPT_STRING('o', "output", "FILE", &r.path,
			   "write to FILE, not to junit.xml beside a .json"),
		OPT_STRING('j', "junit_xml_path", "FILE", &r.path, "the same"),
		OPT_FLAG('a', "attach-log-files", &r.attach,
			 "save the ptest logs in test-logs/ beside it"),
		OPT_FLAG(0, "partial", &r.partial, "accept input that is cut"),
		OPT_FLAG('q', "quiet", &quiet, "print no remarks"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult junit",
		.page = "presult-tests",
		.synopsis = "[OPTION]... [SOURCE]",
		.summary = "Write test results as JUnit XML.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args);

	if (specs[0] && specs[1])
		tool_misuse(&usage, "give one source");
	r.source = *specs;
	r.diag = quiet ? NULL : tool_diag();
	return tool_status(junit_convert(r));
}
