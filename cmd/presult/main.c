#include "presult/main.h"

int main(int argc UNUSED, char **argv)
{
	static const struct subcommand commands[] = {
		{ "report", "where the time went, counters, test results", cmd_report },
		{ "regression", "compare two sources, and fail if the second is worse",
		  cmd_regression },
		{ "regression-git", "the same for two revisions in a store", cmd_regression_git },
		{ "store", "add results to a git repository", cmd_store },
		{ "merge", "add OEQA results to a file or a directory", cmd_merge },
		{ "log", "print the logs in test results", cmd_log },
		{ "junit", "write test results as JUnit XML", cmd_junit },
		{ "cat", "print results of any kind as records", cmd_cat },
		{ 0 },
	};
	static const struct usage usage = {
		.command = "presult",
		.synopsis = "COMMAND [OPTION]... [SOURCE]...",
		.summary =
			"Report on profiles, benchmarks and tests, compare them, and keep them in git.",
	};

	return tool_dispatch(&usage, commands, argv + 1);
}
