#include "base/dir.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

bool dir_exists(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

struct error *dir_make_parents(const char *path, mode_t mode)
{
	const char *slash = strrchr(path, '/');
	struct error *err;
	char *parent;

	if (!slash || slash == path)
		return NULL;
	parent = str_dup(str_span(path, slash));
	err = parent ? dir_make(parent, mode) : error_nomem();
	free(parent);
	return err;
}

struct error *dir_make(const char *path, mode_t mode)
{
	int errnum = mkdir(path, mode) ? errno : 0;

	if (errnum == ENOENT) {
		TRY(dir_make_parents(path, mode));
		errnum = mkdir(path, mode) ? errno : 0;
	}
	if (!errnum || dir_exists(path))
		return NULL;
	return error_os(errnum, "%s: cannot create the directory", path);
}

struct error *dir_scratch(char **path)
{
	const char *given = getenv("TMPDIR"), *parent = given && *given ? given : "/tmp";
	char *pattern = str_printf("%s/perfpipe-XXXXXX", parent);
	struct error *err = NULL;

	*path = pattern && mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
	if (!*path)
		err = error_remedy(error_os(errno, "%s: cannot create a directory", parent),
				   "set TMPDIR");
	free(pattern);
	return err;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct error *dir_list(const char *path, struct arena *arena, strvec *names)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;
	size_t first = names->len;
	struct error *err = NULL;

	if (!dir)
		return error_os(errno, "%s", path);
	while (!err && (errno = 0, entry = readdir(dir))) {
		const char *name;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		name = arena_str(arena, str_from(entry->d_name)).ptr;
		if (!name || !vec_push(names, name))
			err = error_nomem();
	}
	if (!err && errno)
		err = error_os(errno, "%s", path);
	closedir(dir);
	if (names->len > first)
		qsort(names->items + first, names->len - first, sizeof(*names->items),
		      compare_names);
	return err;
}

/* Calls @visit with the path of each entry of one directory. */
static struct error *each_entry(const char *path, struct error *(*visit)(void *, const char *),
				void *ctx)
{
	const char *slash = str_ends(str_from(path), "/") ? "" : "/";
	struct arena arena = { 0 };
	strvec names = { 0 };
	struct error *err = dir_list(path, &arena, &names);

	for (size_t i = 0; !err && i < names.len; i++) {
		const char *entry = arena_printf(&arena, "%s%s%s", path, slash, names.items[i]);

		err = entry ? visit(ctx, entry) : error_nomem();
	}
	vec_release(&names);
	arena_release(&arena);
	return err;
}

struct dir_walker {
	struct error *(*visit)(void *ctx, const char *path, const struct stat *st);
	void *ctx;
};

static struct error *walk_entry(void *ctx, const char *path)
{
	const struct dir_walker *walk = ctx;
	struct stat st;

	if (str_ends(str_from(path), "/.git"))
		return NULL;
	if (lstat(path, &st))
		return errno == ENOENT ? NULL : error_os(errno, "%s", path);
	if (S_ISDIR(st.st_mode))
		return each_entry(path, walk_entry, ctx);
	if (S_ISLNK(st.st_mode) && stat(path, &st))
		return NULL;
	return S_ISREG(st.st_mode) ? walk->visit(walk->ctx, path, &st) : NULL;
}

struct error *dir_walk(const char *path,
		       struct error *(*visit)(void *ctx, const char *path, const struct stat *st),
		       void *ctx)
{
	return each_entry(path, walk_entry, &(struct dir_walker){ visit, ctx });
}

static struct error *remove_entry(void *ctx, const char *path)
{
	if (!unlink(path) || errno == ENOENT)
		return NULL;
	if (errno == EISDIR) {
		TRY(each_entry(path, remove_entry, ctx));
		if (!rmdir(path))
			return NULL;
	}
	return error_os(errno, "%s: cannot remove", path);
}

struct error *dir_remove(const char *path)
{
	return remove_entry(NULL, path);
}

struct error *dir_of_user(enum user_dir which, char **path)
{
	static const struct {
		const char *variable, *in_home;
	} dirs[] = {
		[USER_CACHE] = { "XDG_CACHE_HOME", ".cache" },
		[USER_CONFIG] = { "XDG_CONFIG_HOME", ".config" },
		[USER_DATA] = { "XDG_DATA_HOME", ".local/share" },
	};
	const char *base = getenv(dirs[which].variable), *home = getenv("HOME");

	if (base && *base == '/')
		*path = str_printf("%s/perfpipe", base);
	else if (home && *home)
		*path = str_printf("%s/%s/perfpipe", home, dirs[which].in_home);
	else
		return error_new("no home directory; set HOME or %s", dirs[which].variable);
	return *path ? NULL : error_nomem();
}

struct error *dir_confine(const char *dir, const char *path)
{
	char *top = realpath(dir, NULL), *real = top ? realpath(path, NULL) : NULL;
	struct str below = str_from(real);
	struct error *err = NULL;

	if (!real && errno != ENOENT) {
		err = error_os(errno, "%s", path);
	} else if (real && top[1] && (!str_eat(&below, top) || (below.len && *below.ptr != '/'))) {
		err = error_new("%s leads out of %s, so it is not read; copy it there", path, dir);
	}
	free(top);
	free(real);
	return err;
}
