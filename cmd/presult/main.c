#include "presult/commands.h"

static bool is_option(const char *arg, const char *letter, const char *name)
{
	return arg && (!strcmp(arg, letter) || !strcmp(arg, name));
}

/* resulttool takes -d and -q before the command. The first is dropped, the second moved. */
static char **take_leading_options(char **args)
{
	char *quiet = NULL;

	for (;; args++) {
		if (is_option(*args, "-q", "--quiet"))
			quiet = *args;
		else if (!is_option(*args, "-d", "--debug"))
			break;
	}
	if (!quiet || !*args)
		return args;
	args[-1] = args[0];
	args[0] = quiet;
	return args - 1;
}

int main(int argc UNUSED, char **argv)
{
	static const struct subcommand commands[] = {
		{ "report", "where the time went, counters, test results", cmd_report },
		{ "top", "the hottest functions of a live stream", cmd_top },
		{ "regression", "compare two sources, and fail if the second is worse",
		  cmd_regression },
		{ "regression-git", "the same for two revisions in a store", cmd_regression_git },
		{ "history", "what changed in a store, and at which commit", cmd_history },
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

	return tool_dispatch(&usage, commands, take_leading_options(argv + 1));
}
