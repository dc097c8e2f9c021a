#include "store/repo.h"

#include <errno.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/number.h"

static struct error *unbundle(struct repo *repo)
{
	const char *tmp = getenv("TMPDIR");
	char *dir = str_printf("%s/presult-XXXXXX", tmp && *tmp ? tmp : "/tmp");
	struct error *err;

	if (!dir)
		return error_nomem();
	if (!mkdtemp(dir)) {
		err = error_os(errno, "%s", dir);
		free(dir);
		return err;
	}
	repo->unbundled = dir;
	err = git_run(&(struct git){ 0 }, GIT_ARGS("clone", "-q", "--bare", "--", repo->path, dir),
		      STR(""), NULL);
	return error_at(err, "%s", repo->path);
}

struct error *repo_open(struct repo *repo, const char *path)
{
	struct stat st;
	char *real;

	*repo = (struct repo){ .path = path, .git.env = repo->env };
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
	if (repo->cat.pid)
		error_free(child_wait(&repo->cat, &(int){ 0 }));
	if (repo->unbundled)
		error_free(dir_remove(repo->unbundled));
	free(repo->unbundled);
	free(repo->ceiling);
	buf_release(&repo->reply);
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

struct error *repo_lookup(struct repo *repo, const char *rev, struct arena *arena, const char **id)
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

/* Each item is "MODE TYPE ID\tPATH". */
static struct error *parse_listing(struct str text, struct arena *arena, tree_listing *out)
{
	struct str item, mode, type, id;

	while (str_split(&text, '\0', &item) && str_split(&item, ' ', &mode) &&
	       str_split(&item, ' ', &type) && str_split(&item, '\t', &id)) {
		struct tree_entry entry = { arena_str(arena, mode).ptr, arena_str(arena, id).ptr,
					    arena_str(arena, item).ptr };

		if (!entry.mode || !entry.id || !entry.path || !vec_push(out, entry))
			return error_nomem();
	}
	return NULL;
}

struct error *repo_list(struct repo *repo, const char *commit, struct arena *arena,
			tree_listing *out)
{
	struct buf text = { 0 };
	struct error *err =
		git_run(&repo->git, GIT_ARGS("ls-tree", "-r", "-z", commit), STR(""), &text);

	if (!err)
		err = parse_listing(buf_str(&text), arena, out);
	buf_release(&text);
	return err;
}

static struct error *receive(struct repo *repo, struct buf *into, size_t len)
{
	char *at = buf_reserve(into, len);

	if (!at)
		return error_nomem();
	for (const char *end = at + len; at < end;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(repo->cat.fd[1], at, (size_t)(end - at)));

		if (got <= 0)
			return error_new("%s: git cat-file stopped; try git fsck", repo->path);
		at += got;
	}
	buf_advance_to(into, at);
	return NULL;
}

struct error *repo_read_blob(struct repo *repo, const char *id, struct buf *out)
{
	uint64_t size;

	if (!repo->cat.pid)
		TRY(git_start(&repo->git, GIT_ARGS("cat-file", "--batch=%(objectsize)"),
			      &repo->cat));
	TRY(child_write(&repo->cat, str_from(id)));
	TRY(child_write(&repo->cat, STR("\n")));

	/* The reply is a line with the size, the bytes, and a newline. */
	buf_clear(&repo->reply);
	while (!str_ends(buf_str(&repo->reply), "\n"))
		TRY(receive(repo, &repo->reply, 1));
	if (!parse_u64(str_trim(buf_str(&repo->reply)), &size))
		return error_new("%s: the object %s is missing; try git fsck", repo->path, id);
	if (size > BLOB_MAX)
		return error_new("%s: the object %s is larger than the limit of %zu MiB",
				 repo->path, id, BLOB_MAX / MIB);
	TRY(receive(repo, out, size));
	return receive(repo, &repo->reply, 1);
}
