#include "base/git.h"

#include <errno.h>

static const char *const own_argv[] = { "git", NULL };

static const char *const clean_env[] = {
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_COMMON_DIR",
	"GIT_DIR",
	"GIT_INDEX_FILE",
	"GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY",
	"GIT_PREFIX",
	"GIT_WORK_TREE",
	NULL,
};

struct invocation {
	strvec argv, env;
};

static bool append(strvec *list, const char *const *more)
{
	for (; more && *more; more++)
		if (!vec_push(list, *more))
			return false;
	return true;
}

static struct error *prepare(struct invocation *inv, const struct git *git, const char *const *args,
			     struct child *c)
{
	if (!append(&inv->argv, GIT_ARGS("git", "-C", git->dir ? git->dir : ".")) ||
	    (git->setting && !append(&inv->argv, GIT_ARGS("-c", git->setting))) ||
	    !append(&inv->argv, args) || !vec_push(&inv->argv, NULL) ||
	    !append(&inv->env, clean_env) || !append(&inv->env, git->env) ||
	    !vec_push(&inv->env, NULL))
		return error_nomem();
	*c = (struct child){ .argv = inv->argv.items,
			     .env = inv->env.items,
			     .err = CHILD_INHERIT,
			     .detached = git->detached };
	return NULL;
}

static struct error *finish(struct invocation *inv, struct error *err)
{
	vec_release(&inv->argv);
	vec_release(&inv->env);
	return err && err->errnum == ENOENT ? error_remedy(err, "install git") : err;
}

/* The subcommand, after any "-c NAME=VALUE". */
static const char *subcommand(const char *const *args)
{
	while (!strcmp(args[0], "-c"))
		args += 2;
	return args[0];
}

static struct error *complaint(const struct git *git, const char *const *args, int status,
			       struct str said)
{
	struct str line, gist = STR("");
	struct error *err;

	/* The first fatal line, or else the last line. */
	while (str_line(&said, &line)) {
		bool fatal = str_eat(&line, "fatal: ") || str_eat(&line, "error: ") ||
			     str_eat(&line, "remote: error: ");

		if (line.len)
			gist = str_trim(line);
		if (fatal)
			break;
	}
	if (gist.len)
		err = error_new("git %s: %.*s", subcommand(args), STR_ARG(gist));
	else
		err = error_new("git %s failed with status %d", subcommand(args), status);
	if (str_find(gist, "dubious ownership"))
		err = error_remedy(err, "if you trust its owner, add it to git's safe.directory");
	return git->dir ? error_at(err, "%s", git->dir) : err;
}

/* Any status up to @worst is an answer. */
static struct error *run(const struct git *git, const char *const *args, struct str input,
			 struct buf *out, int worst, int *status)
{
	struct invocation inv = { 0 };
	struct buf said = { 0 };
	struct child c;
	struct error *err = prepare(&inv, git, args, &c);

	if (!err)
		err = child_run(&c, input, out, git->chatty ? NULL : &said, status);
	if (!err && *status > worst)
		err = complaint(git, args, *status, buf_str(&said));
	buf_release(&said);
	return finish(&inv, err);
}

static struct error *run_for_line(const struct git *git, const char *const *args, struct buf *line,
				  int worst, int *status)
{
	if (line)
		buf_clear(line);
	TRY(run(git, args, STR(""), line, worst, status));
	if (line && str_ends(buf_str(line), "\n"))
		line->len--;
	return NULL;
}

struct error *git_run(const struct git *git, const char *const *args, struct str input,
		      struct buf *out)
{
	return run(git, args, input, out, 0, &(int){ 0 });
}

struct error *git_line(const struct git *git, const char *const *args, struct buf *line)
{
	return run_for_line(git, args, line, 0, &(int){ 0 });
}

struct error *git_ask(const struct git *git, const char *const *args, struct buf *line, bool *yes)
{
	int status = 1;

	TRY(run_for_line(git, args, line, 1, &status));
	*yes = !status;
	return NULL;
}

struct error *git_start(const struct git *git, const char *const *args, struct child *c)
{
	struct invocation inv = { 0 };
	struct error *err = prepare(&inv, git, args, c);

	if (!err) {
		c->in = c->out = CHILD_PIPE;
		err = child_start(c);
		c->argv = own_argv;
		c->env = NULL;
	}
	return finish(&inv, err);
}
