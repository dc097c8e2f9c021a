#include "oeqa/store.h"

#include <unistd.h>

#include "base/file.h"
#include "presult/commands.h"
#include "source/deposit.h"

int cmd_store(char **args)
{
	struct oeqa_set oeqa = { 0 };
	struct staging in = { .native = oeqa_native_format(&oeqa) };
	struct deposit_options opts = { 0 };
	bool partial = false, quiet = false;
	const struct option_spec options[] = {
		OPT_STRING(0, "commit", "REV", &in.tested.commit,
			   "what was tested, if not HEAD or the results' own"),
		OPT_STRING('B', "branch", "NAME", &in.tested.branch, "the branch that it was on"),
		OPT_STRING(0, "commit-number", "N", &in.tested.count, "its commit count"),
		OPT_FLAG(0, "partial", &partial,
			 "accept input that is cut, or whose workload failed"),
		OPT_FLAG('e', "allow-empty", &in.allow_empty,
			 "succeed if there is nothing to store"),
		OPT_FLAG('a', "all", &in.all_files, "store a directory's other files too"),
		OPT_STRING('r', "revision", "COMMIT", &opts.only_commit,
			   "store only the results of COMMIT"),
		OPT_STRING('x', "executed-by", "NAME", &oeqa.defaults.executed_by,
			   "set EXECUTED_BY in OEQA runs that lack it"),
		OPT_STRING('t', "extra-test-env", "TEXT", &oeqa.defaults.extra_test_env,
			   "likewise EXTRA_TEST_ENV"),
		OPT_STRING('l', "logfile-archive", "DIR", &opts.log_archive,
			   "keep logs under DIR/TAG, not in git"),
		OPT_FLAG('p', "push-tags", &opts.push, "push the branch and its tags to origin"),
		OPT_FLAG('q', "quiet", &quiet, "print neither remarks nor the new tags"),
		OPT_END,
	};
	const struct usage usage = {
		.command = "presult store",
		.page = "presult-store",
		.synopsis = "[OPTION]... SOURCE... REPO",
		.summary = "Add results to a git repository, which is created if need be.",
		.options = options,
	};
	char **specs = tool_parse(&usage, args), **repo = specs;
	struct error *err = NULL;
	struct buf tags = { 0 };

	if (!specs[0] || !specs[1])
		tool_misuse(&usage, "give a source (- for standard input) and a repository");
	while (repo[1])
		repo++;
	in.diag = oeqa.diag = quiet ? NULL : tool_diag();
	in.demand = partial ? SOURCE_PARTIAL : SOURCE_WHOLE;
	tool_await_input(specs);
	for (; !err && specs < repo; specs++)
		err = staging_read(&in, *specs);
	if (!err)
		err = deposit(*repo, &in, &opts, &tags);
	if (!quiet)
		err = error_worst(err,
				  fd_write_all(STDOUT_FILENO, "standard output", buf_str(&tags)));
	buf_release(&tags);
	staging_release(&in);
	oeqa_set_release(&oeqa);
	return tool_status(err);
}
