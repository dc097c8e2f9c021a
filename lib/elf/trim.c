/* Keeps the cache within its limit. Others add and trim meanwhile, so any file may vanish. */
#include "elf/trim.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "elf/identity.h"

/* After this long, nobody is still writing an unfinished file. */
enum { ABANDONED_SECONDS = 3600 };

struct entry {
	const char *path;
	size_t first, count; /* its finished files, in `files` */
	uint64_t bytes;
	struct timespec used;
};

struct survey {
	struct arena arena;
	VEC(struct entry) entries;
	strvec files, names;
	uint64_t bytes;
};

static int compare_times(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? COMPARE(a.tv_sec, b.tv_sec) : COMPARE(a.tv_nsec, b.tv_nsec);
}

static int oldest_first(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;
	int order = compare_times(x->used, y->used);

	return order ? order : strcmp(x->path, y->path);
}

static struct error *survey_file(struct survey *s, struct entry *e, const char *name)
{
	const char *path = arena_printf(&s->arena, "%s/%s", e->path, name);
	struct stat st;

	if (!path)
		return error_nomem();
	if (lstat(path, &st) || S_ISDIR(st.st_mode))
		return NULL;
	if (str_starts(str_from(name), ATOMIC_PREFIX)) {
		if (time(NULL) - st.st_mtime > ABANDONED_SECONDS)
			unlink(path);
		return NULL;
	}
	if (!vec_push(&s->files, path))
		return error_nomem();
	e->count++;
	e->bytes += (uint64_t)st.st_size;
	if (compare_times(st.st_mtim, e->used) > 0)
		e->used = st.st_mtim;
	return NULL;
}

static struct error *survey_entry(struct survey *s, const char *root, const char *key)
{
	struct entry e = { arena_printf(&s->arena, "%s/%s", root, key), .first = s->files.len };
	struct stat st;

	if (!e.path)
		return error_nomem();
	/* A link may lead to files that are not ours to remove. */
	if (lstat(e.path, &st) || !S_ISDIR(st.st_mode))
		return NULL;
	s->names.len = 0;
	error_free(dir_list(e.path, &s->arena, &s->names));
	vec_for_each(name, &s->names)
		TRY(survey_file(s, &e, *name));
	s->bytes += e.bytes;
	if (!e.count)
		rmdir(e.path);
	return !e.count || vec_push(&s->entries, e) ? NULL : error_nomem();
}

static struct error *remove_entry(const struct survey *s, const struct entry *e)
{
	for (size_t i = e->first; i < e->first + e->count; i++)
		if (unlink(s->files.items[i]) && errno != ENOENT)
			return error_os(errno, "%s: cannot remove", s->files.items[i]);
	rmdir(e->path); /* which fails, as it should, while someone adds to it */
	return NULL;
}

static struct error *remove_oldest(struct survey *s, uint64_t limit, struct cache_usage *usage)
{
	*usage = (struct cache_usage){ .kept = s->entries.len, .kept_bytes = s->bytes };
	vec_sort(&s->entries, oldest_first);
	vec_for_each(e, &s->entries) {
		if (usage->kept_bytes <= limit)
			break;
		TRY(remove_entry(s, e));
		usage->kept--;
		usage->kept_bytes -= e->bytes;
		usage->removed++;
		usage->removed_bytes += e->bytes;
	}
	return NULL;
}

struct error *trim_directory(const char *path, uint64_t limit, struct cache_usage *usage)
{
	struct survey s = { 0 };
	strvec keys = { 0 };
	struct error *err = dir_list(path, &s.arena, &keys);

	for (size_t i = 0; !err && i < keys.len; i++)
		if (is_image_key(str_from(keys.items[i])))
			err = survey_entry(&s, path, keys.items[i]);
	if (!err)
		err = remove_oldest(&s, limit, usage);
	vec_release(&keys);
	vec_release(&s.names);
	vec_release(&s.files);
	vec_release(&s.entries);
	arena_release(&s.arena);
	return err;
}
