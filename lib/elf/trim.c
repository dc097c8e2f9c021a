/*
 * Others add meanwhile, so files come and go as we look. To look at them all takes
 * long in a large cache, so a ledger holds what they came to last time, plus all
 * that was added since. Its lock keeps two from trimming at once.
 */
#include "elf/trim.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/number.h"
#include "elf/identity.h"
#include "elf/keeper.h"

/* After this long, nobody is still writing an unfinished file. */
enum { ABANDONED_SECONDS = 3600 };

/* A full cache is trimmed by this part more than it must be, to make room for a while. */
enum { HEADROOM_SHARE = 8 };

/* What can be made anew must not crowd out executables, which may be the last copies. */
#define DERIVED_HANDICAP ((int64_t)NSEC_PER_SEC * 3600 * 24 * 30)

struct listed_file {
	char *path;
	struct listed_file *next;
};

/* Finished files that go together. */
struct entry {
	const char *path; /* of their directory */
	struct listed_file *files;
	bool is_derived;
	uint64_t bytes;
	int64_t used;
};

struct survey {
	struct arena arena;
	VEC(struct entry) entries;
	size_t current; /* the entry of the directory in hand */
	uint64_t bytes;
};

static int oldest_first(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;
	int order = COMPARE(x->used, y->used);

	return order ? order : strcmp(x->path, y->path);
}

/* The time of access tells, since a new time of change would alarm those who have it mapped. */
bool trim_mark_used(const char *path)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } };

	return !utimensat(AT_FDCWD, path, times, 0);
}

/* The entry that the file at @path belongs to: its directory's, unless it can be made anew. */
static struct entry *entry_for(struct survey *s, const char *path)
{
	struct entry own = { s->entries.items[s->current].path, .is_derived = true };

	if (!str_starts(str_basename(str_from(path)), CACHE_INFLATED))
		return &s->entries.items[s->current];
	return vec_push(&s->entries, own) ? &vec_last(&s->entries) : NULL;
}

static struct error *survey_file(void *ctx, const char *path, const struct stat *st)
{
	struct survey *s = ctx;
	struct listed_file file;
	struct entry *e;

	if (str_starts(str_basename(str_from(path)), ATOMIC_PREFIX)) {
		if (time(NULL) - st->st_mtime > ABANDONED_SECONDS)
			unlink(path);
		return NULL;
	}
	e = entry_for(s, path);
	if (!e)
		return error_nomem();
	file = (struct listed_file){ arena_copy(&s->arena, path, strlen(path)), e->files };
	e->files = file.path ? arena_copy(&s->arena, &file, sizeof(file)) : NULL;
	if (!e->files)
		return error_nomem();
	e->bytes += (uint64_t)st->st_size;
	e->used = MAX(e->used,
		      (int64_t)nanoseconds_of(st->st_atim) - e->is_derived * DERIVED_HANDICAP);
	s->bytes += (uint64_t)st->st_size;
	return NULL;
}

static struct error *survey_entry(struct survey *s, const char *root, const char *key)
{
	struct entry e = { arena_printf(&s->arena, "%s/%s", root, key), .files = NULL };
	struct error *err;
	struct stat st;

	/* A link may lead to files that are not ours to remove. */
	if (e.path && (lstat(e.path, &st) || !S_ISDIR(st.st_mode)))
		return NULL;
	s->current = s->entries.len;
	if (!e.path || !vec_push(&s->entries, e))
		return error_nomem();
	err = dir_walk(e.path, survey_file, s);
	if (err && err->errnum == ENOMEM)
		return err;
	error_free(err);
	if (!s->entries.items[s->current].files) {
		rmdir(e.path);
		s->entries.items[s->current] = s->entries.items[--s->entries.len];
	}
	return NULL;
}

/* A directory stays, as it should, while someone adds to it. */
static void remove_empty_parents(char *path, size_t shortest)
{
	for (char *slash; (slash = strrchr(path + shortest, '/'));) {
		*slash = '\0';
		if (rmdir(path))
			break;
	}
}

static struct error *remove_entry(const struct entry *e)
{
	for (const struct listed_file *file = e->files; file; file = file->next) {
		char *path = file->path;

		if (unlink(path) && errno != ENOENT)
			return error_os(errno, "%s: cannot remove", path);
		remove_empty_parents(path, strlen(e->path));
	}
	return NULL;
}

static struct error *remove_oldest(struct survey *s, uint64_t limit, uint64_t goal,
				   struct cache_usage *usage)
{
	*usage = (struct cache_usage){ .kept = s->entries.len, .kept_bytes = s->bytes };
	vec_sort(&s->entries, oldest_first);
	vec_for_each(e, &s->entries) {
		/* The newest is not given up for mere headroom. */
		if (usage->kept_bytes <= (usage->kept > 1 ? goal : limit))
			break;
		TRY(remove_entry(e));
		usage->kept--;
		usage->kept_bytes -= e->bytes;
		usage->removed++;
		usage->removed_bytes += e->bytes;
	}
	return NULL;
}

static struct error *trim(const char *path, uint64_t limit, uint64_t goal,
			  struct cache_usage *usage)
{
	struct survey s = { 0 };
	strvec keys = { 0 };
	struct error *err = dir_list(path, &s.arena, &keys);

	for (size_t i = 0; !err && i < keys.len; i++)
		if (is_image_key(str_from(keys.items[i])))
			err = survey_entry(&s, path, keys.items[i]);
	if (!err)
		err = remove_oldest(&s, limit, s.bytes > limit ? goal : limit, usage);
	vec_release(&keys);
	vec_release(&s.entries);
	arena_release(&s.arena);
	return err;
}

static struct error *ledger_open(const char *cache, int *fd)
{
	char *path = str_printf("%s/size", cache);
	struct error *err = path ? file_lock(path, true, fd) : error_nomem();

	free(path);
	return err;
}

static bool ledger_read(int fd, uint64_t *bytes)
{
	char text[NUMBER_MAX];
	ssize_t got = pread(fd, text, sizeof(text), 0);

	return got > 0 && parse_u64(str_trim((struct str){ text, (size_t)got }), bytes);
}

/* Always of one length, so that it covers what was there. */
static struct error *ledger_write(int fd, const char *cache, uint64_t bytes)
{
	return dprintf(fd, "%20" PRIu64 "\n", bytes) < 0 ? error_os(errno, "%s/size", cache) : NULL;
}

struct error *trim_now(const char *path, uint64_t limit, struct cache_usage *usage)
{
	struct error *err;
	int fd;

	TRY(ledger_open(path, &fd));
	err = trim(path, limit, limit, usage);
	if (!err)
		err = ledger_write(fd, path, usage->kept_bytes);
	close(fd);
	return err;
}

struct error *trim_after_adding(const char *path, uint64_t added, uint64_t limit)
{
	struct cache_usage usage = { 0 };
	struct error *err = NULL;
	uint64_t before;
	int fd;

	TRY(ledger_open(path, &fd));
	if (ledger_read(fd, &before) && before <= limit && added <= limit - before)
		usage.kept_bytes = before + added;
	else
		err = trim(path, limit, limit - limit / HEADROOM_SHARE, &usage);
	if (!err)
		err = ledger_write(fd, path, usage.kept_bytes);
	close(fd);
	return err;
}
