#include "store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"

#define LOCK_FILE "presult-lock"

/* Holds the commit that the work tree is at, while that is not the head of its branch. */
#define CHECKOUT_FILE "presult-checkout"

/* What a step may leave locked. Its letter stands in our lock file while it runs. */
enum step { STEP_REFS = 'r', STEP_INDEX = 'i' };

static const char *in_git_dir(struct store_writer *w, const char *name)
{
	return arena_printf(&w->arena, "%s/%s", w->git_dir, name);
}

static struct error *remove_from_git_dir(struct store_writer *w, const char *name)
{
	const char *path = in_git_dir(w, name);

	if (!path)
		return error_nomem();
	return unlink(path) && errno != ENOENT ? error_os(errno, "%s: cannot remove", path) : NULL;
}

static struct error *remove_if_lock(void *ctx UNUSED, const char *path,
				    const struct stat *st UNUSED)
{
	return str_ends(str_from(path), ".lock") ? dir_remove(path) : NULL;
}

/* Removes the locks of a git that died in @step. Were it running, it would hold our lock. */
static struct error *clean_up_after(struct store_writer *w, enum step step)
{
	const char *refs = in_git_dir(w, "refs");

	if (step == STEP_INDEX)
		return remove_from_git_dir(w, "index.lock");
	TRY(remove_from_git_dir(w, "HEAD.lock"));
	TRY(remove_from_git_dir(w, "config.lock"));
	TRY(remove_from_git_dir(w, "packed-refs.lock"));
	if (!refs)
		return error_nomem();
	return dir_exists(refs) ? dir_walk(refs, remove_if_lock, NULL) : NULL;
}

/*
 * A @sheltered git inherits our lock and gets a session of its own. So it finishes
 * even if our process group is killed, and the next writer waits for it.
 */
static struct error *run_step(struct store_writer *w, enum step step, bool sheltered,
			      const char *const *args, struct str input)
{
	struct git git = w->repo.git;
	struct error *err;

	if (pwrite(w->lock, &(char){ (char)step }, 1, 0) != 1)
		return error_os(errno, "%s/" LOCK_FILE, w->git_dir);
	git.detached = sheltered;
	fcntl(w->lock, F_SETFD, sheltered ? 0 : FD_CLOEXEC);
	err = git_run(&git, args, input, NULL);
	fcntl(w->lock, F_SETFD, FD_CLOEXEC);
	if (ftruncate(w->lock, 0))
		err = error_worst(err, error_os(errno, "%s/" LOCK_FILE, w->git_dir));
	return err;
}

static bool has_name(const strvec *names, const char *wanted)
{
	vec_for_each(name, names)
		if (!strcmp(*name, wanted))
			return true;
	return false;
}

/* Makes no more than the directory of a new repository: the rest is done under the lock. */
static struct error *find_git_dir(struct store_writer *w, const char *path, const strvec *names,
				  const char *marker)
{
	w->bare = !has_name(names, ".git") && has_name(names, "HEAD") && has_name(names, "objects");
	w->git_dir = w->bare ? path : arena_printf(&w->arena, "%s/.git", path);
	if (!w->git_dir)
		return error_nomem();
	if (w->bare || dir_exists(w->git_dir))
		return NULL;
	if (has_name(names, ".git"))
		return store_git(w, GIT_ARGS("rev-parse", "--absolute-git-dir"), STR(""),
				 &w->git_dir);
	if (names->len > has_name(names, marker))
		return error_new(
			"%s: neither empty nor a git repository; name a new directory, or run "
			"git init there",
			path);
	return dir_make(w->git_dir, ACCESSPERMS);
}

static struct error *take_lock(struct store_writer *w, const char *branch)
{
	const char *lock = in_git_dir(w, LOCK_FILE), *head = in_git_dir(w, "HEAD");
	char step = 0;

	TRY(lock && head ? file_lock(lock, true, &w->lock) : error_nomem());
	if (pread(w->lock, &step, 1, 0) == 1)
		TRY(clean_up_after(w, (enum step)step));
	if (w->bare || (step != STEP_REFS && !access(head, F_OK)))
		return NULL;

	/* This also completes a repository that was left half made. */
	return run_step(w, STEP_REFS, true, GIT_ARGS("init", "-q", "-b", branch), STR(""));
}

static struct error *ask_identity(struct store_writer *w)
{
	TRY(store_git(w, GIT_ARGS("var", "GIT_AUTHOR_IDENT"), STR(""), &w->author));
	return store_git(w, GIT_ARGS("var", "GIT_COMMITTER_IDENT"), STR(""), &w->committer);
}

static struct error *settle_identity(struct store_writer *w)
{
	struct error *err = ask_identity(w);

	if (!err)
		return NULL;
	error_free(err);
	repo_stand_in(&w->repo);
	return ask_identity(w);
}

/* A commit of results deletes those of the last. In a project, that could be anything. */
static struct error *check_is_store(struct store_writer *w, const struct revision *tested,
				    const char *marker, bool marked)
{
	const char *found;

	TRY(store_ref(w, tested->commit, "^{commit}", &found));
	if (found && strlen(tested->commit) == strlen(found))
		return error_new("%s: this is the repository that was tested; name a directory of "
				 "the results' own",
				 w->repo.path);
	TRY(store_git(w, GIT_ARGS("rev-list", "-1", "--all"), STR(""), &found));
	if (marked || !*found)
		return NULL;
	TRY(store_git(w, GIT_ARGS("rev-list", "-1", "--all", "--basic-regexp", MATCH_RESULTS),
		      STR(""), &found));
	if (!*found)
		TRY(store_ref(w, "HEAD:", marker, &found));
	if (found)
		return NULL;
	return error_new(
		"%s: a repository that is neither empty nor a store; name a new directory, "
		"or create the file %s there if it is meant for results",
		w->repo.path, marker);
}

struct error *store_writer_open(struct store_writer *w, const char *path,
				const struct revision *tested, const char *marker,
				const struct diag *diag)
{
	strvec names = { 0 };
	struct error *err;
	bool marked;

	*w = (struct store_writer){ .diag = diag, .lock = -1 };
	TRY(dir_make(path, ACCESSPERMS));
	TRY(repo_open(&w->repo, path));
	err = dir_list(path, &w->arena, &names);
	if (!err)
		err = find_git_dir(w, path, &names, marker);
	marked = has_name(&names, marker);
	vec_release(&names);
	TRY(err);
	TRY(take_lock(w, tested->branch));
	TRY(check_is_store(w, tested, marker, marked));
	return settle_identity(w);
}

/* In the foreground: a job's end would kill it, and the next writer would meet its locks. */
void store_tidy(struct store_writer *w)
{
	diag_error(w->diag,
		   run_step(w, STEP_REFS, true,
			    GIT_ARGS("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"),
			    STR("")));
}

void store_writer_close(struct store_writer *w)
{
	repo_close(&w->repo);
	if (w->lock >= 0)
		close(w->lock);
	arena_release(&w->arena);
}

struct error *store_git(struct store_writer *w, const char *const *args, struct str input,
			const char **line)
{
	struct buf out = { 0 };
	struct error *err = git_run(&w->repo.git, args, input, &out);

	out.len -= str_ends(buf_str(&out), "\n");
	*line = arena_str(&w->arena, buf_str(&out)).ptr;
	buf_release(&out);
	return err || *line ? err : error_nomem();
}

struct error *store_ref(struct store_writer *w, const char *prefix, const char *name,
			const char **id)
{
	const char *ref = arena_printf(&w->arena, "%s%s", prefix, name);

	return ref ? repo_lookup(&w->repo, ref, &w->arena, id) : error_nomem();
}

/* Not sheltered: it may ask for a password, or leave a daemon behind that would keep the lock. */
struct error *store_transfer(struct store_writer *w, const char *const *args)
{
	return run_step(w, STEP_REFS, false, args, STR(""));
}

struct error *store_update_refs(struct store_writer *w, struct str commands)
{
	const char *script = arena_printf(&w->arena, "start\n%.*scommit\n", STR_ARG(commands));

	if (!script)
		return error_nomem();
	return run_step(w, STEP_REFS, true,
			GIT_ARGS("-c", "core.fsync=reference", "-c",
				 "core.filesRefLockTimeout=5000", "update-ref", "-m",
				 "presult store", "--stdin"),
			str_from(script));
}

static struct error *is_checked_out(struct store_writer *w, const char *branch, bool *yes)
{
	struct buf head = { 0 };
	struct error *err;
	struct str name;

	*yes = false;
	if (w->bare)
		return NULL;
	err = git_ask(&w->repo.git, GIT_ARGS("symbolic-ref", "-q", "HEAD"), &head, yes);
	name = buf_str(&head);
	*yes = !err && *yes && str_eat(&name, "refs/heads/") && str_is(name, branch);
	buf_release(&head);
	return err;
}

/* Sets *@at to where the work tree is, and notes that for a writer after us. */
static struct error *note_checkout(struct store_writer *w, const char *head, const char **at)
{
	const char *path = in_git_dir(w, CHECKOUT_FILE);
	char noted[COMMIT_ID_MAX + sizeof("\n")];

	if (!path)
		return error_nomem();
	if (file_read_value(noted, sizeof(noted), "%s", path) && is_commit_id(str_from(noted), 1)) {
		*at = arena_str(&w->arena, str_from(noted)).ptr;
		return *at ? NULL : error_nomem();
	}
	*at = head;
	return file_replace(path, str_from(head), DEFFILEMODE & ~(mode_t)(S_IWGRP | S_IWOTH));
}

/* A two-way merge, which refuses rather than lose a change. */
static struct error *check_out(struct store_writer *w, const char *from, const char *to)
{
	TRY(run_step(w, STEP_INDEX, true, GIT_ARGS("update-index", "-q", "--refresh"), STR("")));
	TRY(run_step(w, STEP_INDEX, true, GIT_ARGS("read-tree", "-m", "-u", from, to), STR("")));
	return remove_from_git_dir(w, CHECKOUT_FILE);
}

static void follow_branch(struct store_writer *w, const char *at, const char *old, const char *new)
{
	struct error *err = check_out(w, at, new);

	/* The user may have brought it up to date since we noted where it was. */
	if (err && strcmp(at, old) != 0) {
		error_free(err);
		err = check_out(w, old, new);
	}
	diag_error(w->diag,
		   error_remedy(err, "the results are stored, but the work tree is left as it "
				     "was; save your changes, then git reset --hard"));
}

struct error *store_move_branch(struct store_writer *w, const char *branch, const char *old,
				const char *new, struct str commands)
{
	const char *all =
		arena_printf(&w->arena, "%s refs/heads/%s %s%s%s\n%.*s", old ? "update" : "create",
			     branch, new, old ? " " : "", old ? old : "", STR_ARG(commands));
	const char *at;
	bool checked_out;

	TRY(all ? is_checked_out(w, branch, &checked_out) : error_nomem());
	if (!checked_out)
		return store_update_refs(w, str_from(all));
	if (!old)
		TRY(store_git(w, GIT_ARGS("mktree"), STR(""), &old));
	TRY(note_checkout(w, old, &at));
	TRY(store_update_refs(w, str_from(all)));
	follow_branch(w, at, old, new);
	return NULL;
}
