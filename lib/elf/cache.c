/*
 * Every file appears by rename, so adding takes no lock: two who add one image
 * both copy it, and a reader keeps what it has mapped even if that is trimmed.
 */
#include "elf/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/number.h"
#include "elf/checksum.h"
#include "elf/fixed-id.h"
#include "elf/identity.h"
#include "elf/kallsyms.h"
#include "elf/locate.h"

#define DEFAULT_LIMIT (2 * (uint64_t)GIB)
#define MODULES_PREFIX "modules-in-"

enum { CACHE_VERSION = 1, DIR_MODE = 0700, FILE_MODE = 0600, CREATE_ATTEMPTS = 4 };

/* A debug file that nobody asked us to keep may take this part of the cache. */
enum { DEBUG_SHARE = 8 };

struct cache {
	char *path;
	uint64_t limit;
	bool prepared;	  /* it exists, and its version is ours */
	uint64_t added;	  /* bytes */
	struct buf entry; /* the path of the file in hand */
};

struct error *cache_open(struct cache **out)
{
	const char *size = getenv(CACHE_LIMIT_VARIABLE);
	uint64_t limit = DEFAULT_LIMIT;
	char *path;

	if (size && *size && !parse_size(str_from(size), &limit))
		return error_new(
			CACHE_LIMIT_VARIABLE "=%s: not a size; give one such as 500M or 4G", size);
	TRY(dir_of_user(USER_CACHE, &path));
	*out = calloc(1, sizeof(**out));
	if (!*out) {
		free(path);
		return error_nomem();
	}
	(*out)->path = path;
	(*out)->limit = limit;
	return NULL;
}

struct error *cache_close(struct cache *c)
{
	struct error *err;

	if (!c)
		return NULL;
	err = c->added && c->prepared ? trim_after_adding(c->path, c->added, c->limit) : NULL;
	buf_release(&c->entry);
	free(c->path);
	free(c);
	return err;
}

const char *cache_path(const struct cache *c)
{
	return c->path;
}

uint64_t cache_limit(const struct cache *c)
{
	return c->limit;
}

/* Someone who trims may remove the empty directory just after we made it. */
static struct error *create(struct atomic_file *file, const char *path)
{
	for (int attempt = 1;; attempt++) {
		struct error *err = dir_make_parents(path, DIR_MODE);

		if (!err)
			err = atomic_open(file, path, FILE_MODE);
		if (!err || (err->errnum != ENOENT && err->errnum != EEXIST) ||
		    attempt == CREATE_ATTEMPTS)
			return err;
		error_free(err);
	}
}

/* Has the kernel copy @fd, which may then share its blocks. */
static struct error *copy_file(int fd, const struct elf_file *f, const struct atomic_file *to)
{
	off_t done = ioctl(to->fd, FICLONE, fd) ? 0 : f->st.st_size;
	struct stat now;

	while (done < f->st.st_size &&
	       copy_file_range(fd, &done, to->fd, NULL, (size_t)(f->st.st_size - done), 0) > 0)
		continue;
	if (fstat(fd, &now) || now.st_size != f->st.st_size ||
	    stat_mtime(&now) != stat_mtime(&f->st))
		return error_new("%s: changed while it was being saved", f->path);
	return fd_write_all(to->fd, to->path, str_skip(f->bytes, (size_t)done));
}

/* There is no fsync(): what a crash spoils fails its checksum, and is added again. */
static struct error *settle(struct atomic_file *file, struct str bytes, struct error *err)
{
	if (err) {
		atomic_abort(file);
		return err;
	}
	checksum_attach(file->fd, bytes);
	return atomic_commit(file, false);
}

static struct error *put_bytes(const char *path, struct str bytes)
{
	struct atomic_file file;

	TRY(create(&file, path));
	return settle(&file, bytes, fd_write_all(file.fd, path, bytes));
}

static struct error *check_version(const struct cache *c, bool *exists)
{
	char text[NUMBER_MAX];
	uint64_t version;

	*exists = file_read_value(text, sizeof(text), "%s/version", c->path) && *text;
	if (!*exists || (parse_u64(str_from(text), &version) && version <= CACHE_VERSION))
		return NULL;
	return error_new("%s: a cache of version %s, but this is version %d; "
			 "upgrade, or set XDG_CACHE_HOME",
			 c->path, text, CACHE_VERSION);
}

/* Comes before each write. */
static struct error *prepare(struct cache *c, const char *name, uint64_t size)
{
	struct error *err;
	char *path;

	if (size > c->limit)
		return error_new("%s: larger than the whole cache; raise " CACHE_LIMIT_VARIABLE,
				 name);
	if (!c->prepared)
		TRY(check_version(c, &c->prepared));
	c->added += size;
	if (c->prepared)
		return NULL;
	path = str_printf("%s/version", c->path);
	err = path ? put_bytes(path, STR("1\n")) : error_nomem();
	c->prepared = !err;
	free(path);
	return err;
}

/* Starts `entry` with the directory of @image. */
static bool choose_directory(struct cache *c, const struct image *image)
{
	bool known;

	buf_clear(&c->entry);
	buf_printf(&c->entry, "%s/", c->path);
	known = image_key(image, &c->entry);
	buf_putc(&c->entry, '/');
	return known;
}

static bool touch_entry(struct cache *c)
{
	return trim_mark_used(buf_cstr(&c->entry));
}

static bool is_usable(struct cache *c)
{
	return checksum_verify_file(buf_cstr(&c->entry)) != ENTRY_DAMAGED;
}

enum entry_worth { ENTRY_WORSE, ENTRY_AS_GOOD, ENTRY_OTHER_CODE };

/* A stripped file and the original share their ID: keep the one that tells more. */
static enum entry_worth compare_entry(struct cache *c, const struct elf_file *f)
{
	enum entry_worth worth = ENTRY_WORSE;
	struct elf_file *old = NULL;

	error_free(elf_file_open(buf_cstr(&c->entry), &old));
	if (old && str_eq(old->buildid, f->buildid) &&
	    checksum_verify(old->path, old->bytes) != ENTRY_DAMAGED) {
		if (fixed_id_code_differs(old, f))
			worth = ENTRY_OTHER_CODE;
		else if (old->bytes.len == f->bytes.len ||
			 elf_file_detail(old) > elf_file_detail(f))
			worth = ENTRY_AS_GOOD;
	}
	elf_file_free(old);
	return worth;
}

static struct error *add(struct cache *c, const struct image *image, const struct elf_file *f,
			 const char *name, int fd)
{
	struct atomic_file file;
	enum entry_worth worth;

	if (!c->limit)
		return NULL;
	if (!choose_directory(c, image))
		return error_new("%s: it has neither a build ID nor a time to be found by",
				 f->path);
	buf_puts(&c->entry, name);
	TRY(buf_error(&c->entry));
	worth = compare_entry(c, f);
	if (worth == ENTRY_OTHER_CODE)
		return error_new("%s: " FIXED_ID_MESSAGE, f->path);
	if (worth == ENTRY_AS_GOOD) {
		touch_entry(c);
		return NULL;
	}
	TRY(prepare(c, f->path, f->bytes.len));
	if (fd < 0)
		return put_bytes(buf_cstr(&c->entry), f->bytes);
	TRY(create(&file, buf_cstr(&c->entry)));
	return settle(&file, f->bytes, copy_file(fd, f, &file));
}

struct error *cache_add(struct cache *c, const struct elf_file *f, int fd)
{
	struct image image = { 0 };
	char dev[DEV_TEXT_MAX];

	image_identify(&image, f, dev);
	return add(c, &image, f, elf_file_has_code(f) ? CACHE_EXECUTABLE : CACHE_DEBUGINFO, fd);
}

static struct error *keep_elf(void *ctx, const struct image *image, const struct elf_file *f,
			      const char *name)
{
	return add(ctx, image, f, name, -1);
}

static struct error *keep_text(void *ctx, const struct image *image, const char *name,
			       struct str text)
{
	struct cache *c = ctx;

	if (!c->limit || !image || !choose_directory(c, image))
		return NULL;
	buf_puts(&c->entry, name);
	TRY(buf_error(&c->entry));
	TRY(prepare(c, name, text.len));
	return put_bytes(buf_cstr(&c->entry), text);
}

struct keeper cache_keeper(struct cache *c)
{
	return (struct keeper){ keep_elf, keep_text, c };
}

static bool seems_saved(struct cache *c, int fd, struct str buildid)
{
	struct stat ours, theirs;

	if (!choose_directory(c, &(struct image){ .buildid = buildid }))
		return false;
	buf_puts(&c->entry, CACHE_EXECUTABLE);
	return !stat(buf_cstr(&c->entry), &ours) && !fstat(fd, &theirs) &&
	       ours.st_size == theirs.st_size && stat_mtime(&ours) > stat_mtime(&theirs);
}

static struct error *add_debug_beside(struct cache *c, const struct elf_file *f)
{
	struct image image = { 0 };
	char dev[DEV_TEXT_MAX];
	struct error *err = NULL;
	struct elf_file *debug;

	TRY(locate_debug_beside(f, &debug));
	image_identify(&image, f, dev);
	if (debug && debug->bytes.len <= c->limit / DEBUG_SHARE)
		err = add(c, &image, debug, CACHE_DEBUGINFO, -1);
	elf_file_free(debug);
	return err;
}

struct error *cache_add_fd(struct cache *c, int fd, const char *path, struct str buildid)
{
	struct elf_file *f;
	struct error *err;

	if (!c->limit || (seems_saved(c, fd, buildid) && is_usable(c) && touch_entry(c)))
		return NULL;
	TRY(elf_file_from_fd(fd, path, &f));
	err = cache_add(c, f, fd);
	if (!err)
		err = add_debug_beside(c, f);
	elf_file_free(f);
	return err;
}

/* Does the file at @path list every one of @modules? */
static bool lists_modules(const char *path, struct str modules)
{
	struct buf saved = { 0 };
	struct str line;
	bool all = true;

	if (modules.len)
		error_free(file_read(path, MIB, &saved));
	while (all && str_line(&modules, &line))
		all = memmem(buf_cstr(&saved), saved.len, line.ptr, line.len);
	buf_release(&saved);
	return all;
}

static struct error *save_kallsyms(struct cache *c, const char *proc, const char *list,
				   struct str modules)
{
	struct buf symbols = { 0 };
	struct error *err = kallsyms_snapshot(proc, &symbols);

	if (!err)
		err = prepare(c, "the kernel's symbols", symbols.len);
	if (!err)
		err = put_bytes(buf_cstr(&c->entry), buf_str(&symbols));
	if (!err && modules.len)
		err = put_bytes(list, modules);
	buf_release(&symbols);
	return err;
}

struct error *cache_add_kallsyms(struct cache *c, const char *proc, struct str buildid,
				 struct str boot)
{
	struct image image = kallsyms_image(buildid);
	struct buf modules = { 0 }, list = { 0 };
	struct error *err;

	if (!c->limit)
		return NULL;
	if (!choose_directory(c, &image))
		return error_new("'%.*s' is not a build ID", STR_ARG(buildid));
	buf_printf(&list, "%s" MODULES_PREFIX, buf_cstr(&c->entry));
	kallsyms_name(&list, boot);
	kallsyms_name(&c->entry, boot);
	err = c->entry.failed || list.failed ? error_nomem() : kallsyms_modules(proc, &modules);
	if (!err &&
	    !(is_usable(c) && touch_entry(c) && lists_modules(buf_cstr(&list), buf_str(&modules))))
		err = save_kallsyms(c, proc, buf_cstr(&list), buf_str(&modules));
	buf_release(&modules);
	buf_release(&list);
	return err;
}

struct error *cache_trim(struct cache *c, uint64_t limit, struct cache_usage *usage)
{
	*usage = (struct cache_usage){ 0 };
	if (!c->prepared)
		TRY(check_version(c, &c->prepared));
	return dir_exists(c->path) ? trim_now(c->path, limit, usage) : NULL;
}
