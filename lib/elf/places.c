#include "elf/places.h"

#include <errno.h>

#include "base/dir.h"
#include "elf/build-id.h"
#include "elf/identity.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

enum { SPLIT_DIGITS = 2 };

/* Appends @start and @rest as one path, unless @start is unknown. False when memory runs out. */
static bool add_path(struct arena *arena, strvec *list, const char *start, const char *rest)
{
	char *path;

	if (!start || !*start)
		return true;
	path = arena_alloc(arena, strlen(start) + strlen(rest) + 1);
	if (path)
		stpcpy(stpcpy(path, start), rest);
	return path && vec_push(list, path);
}

static struct error *check_directory(const char *option, const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return error_os(errno, "%s %s", option, path);
	return S_ISDIR(st.st_mode) ? NULL : error_os(ENOTDIR, "%s %s", option, path);
}

static bool add_debug_root(struct locator *l, const char *start, const char *rest)
{
	return add_path(&l->arena, &l->split, start, rest) &&
	       add_path(&l->arena, &l->mirrors, start, rest);
}

static struct error *add_given(struct locator *l, const struct locate_options *opts)
{
	vec_for_each(dir, &opts->debug_dirs) {
		TRY(check_directory("--debug-dir", *dir));
		if (!add_path(&l->arena, &l->given, *dir, "") ||
		    !add_path(&l->arena, &l->keyed, *dir, "") || !add_debug_root(l, *dir, ""))
			return error_nomem();
	}
	if (!opts->sysroot)
		return NULL;
	TRY(check_directory("--sysroot", opts->sysroot));
	l->sysroot = arena_str(&l->arena, str_from(opts->sysroot)).ptr;
	return l->sysroot && add_debug_root(l, l->sysroot, SYSTEM_DEBUG_DIR) ? NULL : error_nomem();
}

/* Without a home there is simply no cache. */
static bool add_own_cache(struct locator *l)
{
	struct error *err;
	char *path = NULL;
	bool ok;

	err = dir_of_user(USER_CACHE, &path);
	if (err) {
		error_free(err);
		return true;
	}
	ok = add_path(&l->arena, &l->keyed, path, "");
	if (ok)
		l->cache = vec_last(&l->keyed);
	free(path);
	return ok;
}

static bool add_debuginfod_caches(struct locator *l)
{
	const char *home = getenv("HOME"), *xdg = getenv("XDG_CACHE_HOME");

	return add_path(&l->arena, &l->keyed, getenv("DEBUGINFOD_CACHE_PATH"), "") &&
	       add_path(&l->arena, &l->keyed, home, "/.debuginfod_client_cache") &&
	       (xdg && *xdg ? add_path(&l->arena, &l->keyed, xdg, "/debuginfod_client") :
			      add_path(&l->arena, &l->keyed, home, "/.cache/debuginfod_client"));
}

static bool add_defaults(struct locator *l)
{
	return add_own_cache(l) && add_debuginfod_caches(l) &&
	       add_debug_root(l, SYSTEM_DEBUG_DIR, "") &&
	       add_path(&l->arena, &l->split, getenv("PERF_BUILDID_DIR"), "") &&
	       add_path(&l->arena, &l->split, getenv("HOME"), "/.debug");
}

/* Each file would cost a system call for each of them. Our own cache may yet be made. */
static void drop_absent(const struct locator *l, strvec *roots)
{
	size_t kept = 0;

	vec_for_each(root, roots)
		if (*root == l->cache || dir_exists(*root))
			roots->items[kept++] = *root;
	roots->len = kept;
}

struct error *locator_new(const struct locate_options *opts, struct locator **out)
{
	struct locator *l = calloc(1, sizeof(*l));
	struct error *err;

	if (!l)
		return error_nomem();
	err = opts ? add_given(l, opts) : NULL;
	l->listings = listings_new();
	if (!err && (!l->listings || !add_defaults(l)))
		err = error_nomem();
	drop_absent(l, &l->keyed);
	drop_absent(l, &l->split);
	drop_absent(l, &l->mirrors);
	if (err)
		locator_free(l);
	else
		*out = l;
	return err;
}

void locator_free(struct locator *l)
{
	if (!l)
		return;
	vec_release(&l->given);
	vec_release(&l->keyed);
	vec_release(&l->split);
	vec_release(&l->mirrors);
	listings_free(l->listings);
	arena_release(&l->arena);
	free(l);
}

/* An inexact ID does not give the name, so the directory has to be read. */
static bool add_similar(struct arena *arena, strvec *stems, const char *dir, struct str key,
			size_t skipped)
{
	strvec names = { 0 };
	struct buf id = { 0 };
	bool ok = true;

	error_free(dir_list(dir, arena, &names));
	for (size_t i = 0; ok && i < names.len; i++) {
		struct str name = { names.items[i], strcspn(names.items[i], ".") };

		buf_clear(&id);
		buf_add(&id, key.ptr, skipped);
		buf_put_str(&id, name);
		if (build_id_matches(buf_str(&id), key, true))
			ok = add_path(arena, stems, dir, buf_cstr(&id) + skipped);
	}
	ok = ok && !id.failed;
	buf_release(&id);
	vec_release(&names);
	return ok;
}

/* The first @skipped digits of the key are the name of a directory. */
static struct error *places_in(const struct locator *l, const strvec *roots, size_t skipped,
			       const struct image *image, struct arena *arena, strvec *stems)
{
	struct buf key = { 0 }, dir = { 0 };
	bool known = image_key(image, &key), ok = !key.failed;

	for (size_t i = 0; known && ok && i < roots->len; i++) {
		struct str rest = str_skip(buf_str(&key), skipped);

		buf_clear(&dir);
		buf_puts(&dir, roots->items[i]);
		buf_puts(&dir, skipped ? "/.build-id/" : "");
		buf_add(&dir, key.data, skipped);
		buf_putc(&dir, '/');
		if (dir.failed)
			ok = false;
		else if (image->buildid.len && image->inexact)
			ok = add_similar(arena, stems, buf_cstr(&dir), buf_str(&key), skipped);
		else if (roots->items[i] == l->cache ||
			 listings_may_hold(l->listings, buf_str(&dir), rest))
			ok = add_path(arena, stems, buf_cstr(&dir), rest.ptr);
	}
	buf_release(&key);
	buf_release(&dir);
	return ok ? NULL : error_nomem();
}

struct error *keyed_places(const struct locator *l, const struct image *image, struct arena *arena,
			   strvec *stems)
{
	return places_in(l, &l->keyed, 0, image, arena, stems);
}

struct error *split_places(const struct locator *l, const struct image *image, struct arena *arena,
			   strvec *stems)
{
	return image->buildid.len ? places_in(l, &l->split, SPLIT_DIGITS, image, arena, stems) :
				    NULL;
}

bool is_in_cache(const struct locator *l, const char *path)
{
	struct str rest = str_from(path);

	return l && l->cache && str_eat(&rest, l->cache) && str_starts(rest, "/");
}
