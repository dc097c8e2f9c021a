#include "fetch/links.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/dir.h"

struct link_walk {
	struct job *job;
	const char *prefix, *version;
	bool all; /* not only the files that the recipe links */
	struct error *(*visit)(struct link_walk *w, const char *name);
	const char *obstacles; /* the files of others that were met, for a message; or NULL */
};

static const char *read_link(struct job *job, const char *path)
{
	char target[PATH_MAX];
	ssize_t len = readlink(path, target, sizeof(target));

	return job_printf(job, "%.*s", (int)MAX(len, 0), target);
}

static const char *path_of(const struct link_walk *w, const char *name)
{
	return job_printf(w->job, "%s/%s", w->prefix, name);
}

/* Not relative, since ~/.local/bin is often a link itself. */
static const char *target_of(const struct link_walk *w, const char *name)
{
	return job_printf(w->job, "%s/" LINKS_CURRENT "/%s", w->job->dir, name);
}

static bool is_ours(const struct link_walk *w, const char *name)
{
	const char *target = read_link(w->job, path_of(w, name));

	return *target && !strcmp(target, target_of(w, name));
}

static struct error *note_obstacle(struct link_walk *w, const char *name)
{
	const char *path = path_of(w, name);
	struct stat st;

	if (!lstat(path, &st) && !is_ours(w, name))
		w->obstacles =
			w->obstacles ? job_printf(w->job, "%s, %s", w->obstacles, path) : path;
	return NULL;
}

static struct error *refuse_obstacles(const struct link_walk *w)
{
	if (!w->obstacles)
		return NULL;
	return error_new("%s: in the way, and not installed by pfetch; remove that, or choose "
			 "another --prefix",
			 w->obstacles);
}

static struct error *add(struct link_walk *w, const char *name)
{
	const char *path = path_of(w, name);

	if (is_ours(w, name))
		return NULL;
	TRY(dir_make_parents(path, 0777));
	if (symlink(target_of(w, name), path))
		return error_os(errno, "%s: cannot link", path);
	return NULL;
}

static struct error *sweep(struct link_walk *w, const char *name)
{
	const char *path = path_of(w, name);

	if (is_ours(w, name) && access(path, F_OK) && unlink(path))
		return error_os(errno, "%s: cannot remove", path);
	return NULL;
}

static bool is_linked(struct job *job, const char *name)
{
	struct str globs = recipe_get(&job->recipe, "links"), glob;

	if (!globs.len)
		globs = STR("bin/*");
	while (str_word(&globs, &glob))
		if (!fnmatch(job_printf(job, "%.*s", STR_ARG(glob)), name, FNM_PATHNAME))
			return true;
	return false;
}

static struct error *visit_file(void *ctx, const char *path, const struct stat *st UNUSED)
{
	struct link_walk *w = ctx;
	const char *name = path + strlen(w->version) + 1;

	return w->all || is_linked(w->job, name) ? w->visit(w, name) : NULL;
}

struct error *links_check_early(struct job *job, const char *prefix)
{
	struct str globs = recipe_get(&job->recipe, "links"), glob;
	struct link_walk w = { .job = job, .prefix = prefix };

	while (str_word(&globs, &glob))
		TRY(note_obstacle(&w, job_printf(job, "%.*s", STR_ARG(glob))));
	return refuse_obstacles(&w);
}

/* Counts it too. After a power cut, `current` must not lead to files that were never written. */
static struct error *sync_file(void *ctx, const char *path, const struct stat *st UNUSED)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error *err = fd < 0 || fsync(fd) ? error_os(errno, "%s: cannot write", path) : NULL;

	if (fd >= 0)
		close(fd);
	++*(size_t *)ctx;
	return err;
}

struct error *links_switch(struct job *job, const char *prefix, const char *version)
{
	struct link_walk w = {
		.job = job, .prefix = prefix, .version = version, .visit = note_obstacle
	};
	const char *next = job_printf(job, "%s/" LINKS_CURRENT, job->scratch);
	const char *current = job_printf(job, "%s/" LINKS_CURRENT, job->dir);
	size_t files = 0;

	TRY(dir_walk(version, sync_file, &files));
	if (!files)
		return error_new("the build installed nothing under {prefix}");
	TRY(dir_walk(version, visit_file, &w));
	TRY(refuse_obstacles(&w));
	w.visit = add;
	TRY(dir_walk(version, visit_file, &w));
	if (symlink(str_basename(str_from(version)).ptr, next) || rename(next, current))
		return error_os(errno, "%s: cannot switch", current);
	return NULL;
}

struct error *links_sweep(struct job *job, const char *prefix, const char *version)
{
	struct link_walk w = { job, prefix, version, true, sweep, NULL };

	return dir_walk(version, visit_file, &w);
}

const char *links_current(struct job *job)
{
	return read_link(job, job_printf(job, "%s/" LINKS_CURRENT, job->dir));
}
