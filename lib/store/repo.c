#include "store/repo.h"

#include <errno.h>

#include "base/dir.h"

static struct error *unbundle(struct repo *repo)
{
	TRY(dir_scratch(&repo->unbundled));
	return error_at(
		git_run(&(struct git){ 0 },
			GIT_ARGS("clone", "-q", "--bare", "--", repo->path, repo->unbundled),
			STR(""), NULL),
		"%s", repo->path);
}

struct error *repo_open(struct repo *repo, const char *path)
{
	struct stat st;
	char *real;

	/* That setting guards against a bare repository that git comes upon. This one was named. */
	*repo = (struct repo){ .path = path,
			       .git = { .env = repo->env, .setting = "safe.bareRepository=all" } };
	if (stat(path, &st))
		return error_os(errno, "%s", path);
	if (!S_ISDIR(st.st_mode))
		TRY(unbundle(repo));
	repo->git.dir = repo->unbundled ? repo->unbundled : path;

	real = realpath(repo->git.dir, NULL);
	if (!real)
		return error_os(errno, "%s", path);
	repo->ceiling = str_printf("GIT_CEILING_DIRECTORIES=%.*s",
				   (int)MAX(strrchr(real, '/') - real, 1), real);
	free(real);
	repo->env[0] = repo->ceiling;
	repo->env[1] = "LC_ALL=C";
	return repo->ceiling ? NULL : error_nomem();
}

void repo_close(struct repo *repo)
{
	if (repo->unbundled)
		error_free(dir_remove(repo->unbundled));
	free(repo->unbundled);
	free(repo->ceiling);
	*repo = (struct repo){ 0 };
}

void repo_stand_in(struct repo *repo)
{
	static const char *const identity[] = {
		"GIT_AUTHOR_NAME=presult",
		"GIT_AUTHOR_EMAIL=presult@localhost",
		"GIT_COMMITTER_NAME=presult",
		"GIT_COMMITTER_EMAIL=presult@localhost",
	};

	_Static_assert(ARRAY_SIZE(repo->env) > 2 + ARRAY_SIZE(identity), "no room");
	memcpy(&repo->env[2], identity, sizeof(identity));
}

struct error *repo_lookup(const struct repo *repo, const char *rev, struct arena *arena,
			  const char **id)
{
	struct buf line = { 0 };
	bool found = false;
	struct error *err = git_ask(
		&repo->git, GIT_ARGS("rev-parse", "-q", "--verify", "--end-of-options", rev), &line,
		&found);

	*id = found ? arena_str(arena, buf_str(&line)).ptr : NULL;
	buf_release(&line);
	return found && !*id ? error_nomem() : err;
}

struct error *project_lookup(const char *rev, struct arena *arena, const char **id)
{
	const struct repo here = { .git.env = GIT_ARGS("LC_ALL=C") };
	const char *peeled = arena_printf(arena, "%s^{commit}", rev);
	struct error *err = peeled ? repo_lookup(&here, peeled, arena, id) : error_nomem();

	if (err && !strstr(err->message, "not a git repository"))
		return err;
	error_free(err);
	return NULL;
}
