#include "base/child.h"
#include "base/git.h"
#include "harness/unit.h"

TEST(a_large_exchange_does_not_deadlock)
{
	struct child c = { .argv = (const char *[]){ "cat", NULL } };
	struct buf in = { 0 }, out = { 0 };
	int status;

	buf_repeat(&in, 'x', 4 * MIB);
	CHECK_OK(child_run(&c, buf_str(&in), &out, NULL, &status));
	CHECK(!status && str_eq(buf_str(&in), buf_str(&out)));

	/* Nor does a child that reads nothing raise SIGPIPE. */
	c = (struct child){ .argv = (const char *[]){ "false", NULL } };
	CHECK_OK(child_run(&c, buf_str(&in), NULL, NULL, &status));
	CHECK_EQ(status, 1);
	buf_release(&in);
	buf_release(&out);
}

TEST(git_ignores_the_repository_of_a_hook)
{
	const struct git git = { .dir = "." };
	struct buf line = { 0 };

	setenv("GIT_DIR", "elsewhere", 1);
	CHECK_OK(git_run(&git, GIT_ARGS("init", "-q"), STR(""), NULL));
	CHECK_OK(git_line(&git, GIT_ARGS("rev-parse", "--git-dir"), &line));
	CHECK_STR(buf_str(&line), ".git");
	CHECK_ERROR(git_line(&git, GIT_ARGS("cat-file", "-p", "nonesuch"), &line), "nonesuch");
	buf_release(&line);
}
