/* The search for ELF files. Each place gives a candidate, which has to prove its identity. */
#include "elf/locate.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/cursor.h"
#include "base/dir.h"
#include "elf/checksum.h"
#include "elf/fixed-id.h"
#include "elf/identity.h"
#include "elf/keeper.h"
#include "elf/trim.h"

#define DELETED " (deleted)"

enum goal { FOR_CODE, FOR_DEBUG, FOR_ALT };

/* What shows a candidate to be right, where there is no build ID to compare. */
enum proof {
	PROOF_INODE, /* it is the very file that was mapped */
	PROOF_PLACE, /* it is a copy, and we were told where, or it is filed under its key */
	PROOF_CRC,   /* it has the checksum of a debuglink */
	PROOF_NONE,  /* nothing does: the name is a guess */
};

struct search {
	const struct locator *locator;
	struct image image;
	enum goal goal;
	uint32_t crc;
	unsigned detail; /* that a debug file has to surpass */
	bool saw_any;	 /* something is at one of the places */
	struct elf_file *found;
	struct error *why;   /* the first candidate that exists was refused for this */
	struct error *fatal; /* ends the search */
	struct arena arena;
};

static bool search_is_over(const struct search *s)
{
	return s->fatal || (s->goal == FOR_DEBUG ? s->detail == DETAIL_ALL : s->found != NULL);
}

static bool has_crc(const struct elf_file *f, uint32_t crc)
{
	return crc32_z(0, (const Bytef *)f->bytes.ptr, f->bytes.len) == crc;
}

static bool is_proven(const struct search *s, const struct elf_file *f, enum proof proof)
{
	const struct image *image = &s->image;

	if (proof == PROOF_CRC && !(image->buildid.len && f->buildid.len))
		return has_crc(f, s->crc);
	if (image->buildid.len || proof == PROOF_INODE)
		return image_is_file(image, f);
	return proof == PROOF_PLACE &&
	       (s->goal != FOR_CODE || !image->size || image->size == f->bytes.len);
}

static struct error *refusal(const struct image *image, const struct elf_file *f)
{
	if (!image->buildid.len)
		return error_new("%s: not the file that was mapped, by its inode, size or time",
				 f->path);
	return error_new("%s: its build ID is %s, not %.*s", f->path,
			 f->buildid.len ? f->buildid.ptr : "missing", STR_ARG(image->buildid));
}

static bool is_useful(const struct search *s, const struct elf_file *f)
{
	if (s->goal == FOR_CODE)
		return elf_file_has_code(f);
	return s->goal == FOR_ALT || elf_file_detail(f) > s->detail;
}

/* Takes @f if it is right, and better than what we have. */
static void consider(struct search *s, struct elf_file *f, enum proof proof)
{
	bool useful = is_useful(s, f);

	if (useful && is_in_cache(s->locator, f->path) &&
	    checksum_verify(f->path, f->bytes) == ENTRY_DAMAGED) {
		error_free(s->why);
		s->why = error_new("%s: this copy of %.*s was damaged, and has been removed",
				   f->path, STR_ARG(s->image.path));
		useful = false;
	}
	if (useful && is_proven(s, f, proof)) {
		elf_file_free(s->found);
		s->found = f;
		s->detail = elf_file_detail(f);
		return;
	}
	if (useful && proof != PROOF_NONE && !s->why)
		s->why = refusal(&s->image, f);
	elf_file_free(f);
}

static void note_failure(struct search *s, struct error *err)
{
	if (err->errnum == ENOMEM || err->errnum == EMFILE)
		s->fatal = err;
	else if (err->errnum != ENOENT && err->errnum != ENOTDIR && !s->why)
		s->why = err;
	else
		error_free(err);
}

static PRINTF(3, 4) void try_path(struct search *s, enum proof proof, const char *fmt, ...)
{
	char path[PATH_MAX];
	struct elf_file *f;
	struct error *err;
	struct stat st;
	va_list args;
	int len;

	if (search_is_over(s))
		return;
	va_start(args, fmt);
	len = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if ((size_t)len >= sizeof(path))
		return;
	/* Only of the recorded path is it worth saying why it cannot be read. */
	if (stat(path, &st) ? errno == ENOENT || proof != PROOF_INODE :
			      !S_ISREG(st.st_mode) && proof != PROOF_INODE)
		return;
	s->saw_any = true;
	err = elf_file_open(path, &f);
	if (err)
		note_failure(s, err);
	else
		consider(s, f, proof);
}

/* The path as it was before the file was deleted; empty for "[vdso]", "//anon" and the like. */
static struct str real_path(const struct image *image)
{
	struct str path = image->path;

	if (str_starts(path, "[") || str_starts(path, "//"))
		return STR("");
	if (str_ends(path, DELETED))
		path.len -= strlen(DELETED);
	return path;
}

static void try_recorded_paths(struct search *s)
{
	struct str path = real_path(&s->image);
	const char *sysroot = s->locator->sysroot;

	if (s->image.file.len)
		try_path(s, PROOF_PLACE, "%.*s", STR_ARG(s->image.file));
	if (path.len && sysroot)
		try_path(s, PROOF_PLACE, "%s/%.*s", sysroot, STR_ARG(path));
	/* Under a sysroot, the host's file needs better proof than its name. */
	if (path.len && (!sysroot || s->image.buildid.len || s->image.ino))
		try_path(s, PROOF_INODE, "%.*s", STR_ARG(path));
}

/* A capture of the newer build gives its time. Any other stream might be of either. */
static void doubt_if_rebuilt(struct search *s)
{
	if (s->goal != FOR_CODE || !s->found || s->image.mtime == stat_mtime(&s->found->st) ||
	    !fixed_id_was_rebuilt(s->locator->cache, s->found))
		return;
	s->fatal = error_of(ERROR_NEGATIVE, "%s: " FIXED_ID_MESSAGE, s->found->path);
	if (s->fatal->kind == ERROR_NEGATIVE)
		s->fatal->errnum = ENOTUNIQ;
}

static void try_keyed(struct search *s)
{
	strvec stems = { 0 };

	if (search_is_over(s))
		return;
	s->fatal = keyed_places(s->locator, &s->image, &s->arena, &stems);
	vec_for_each(stem, &stems) {
		if (!dir_exists(*stem))
			continue;
		s->saw_any = true;
		if (s->goal != FOR_CODE)
			try_path(s, PROOF_PLACE, "%s/" CACHE_DEBUGINFO, *stem);
		try_path(s, PROOF_PLACE, "%s/" CACHE_EXECUTABLE, *stem);
	}
	vec_release(&stems);
}

static void try_split(struct search *s)
{
	static const char *const kept_by_perf[] = { "elf", "debug", "vdso" };
	strvec stems = { 0 };

	if (search_is_over(s))
		return;
	s->fatal = split_places(s->locator, &s->image, &s->arena, &stems);
	vec_for_each(stem, &stems) {
		try_path(s, PROOF_NONE, "%s.debug", *stem);
		if (access(*stem, F_OK))
			continue;
		try_path(s, PROOF_NONE, "%s", *stem);
		for (size_t i = 0; i < ARRAY_SIZE(kept_by_perf); i++)
			try_path(s, PROOF_NONE, "%s/%s", *stem, kept_by_perf[i]);
	}
	vec_release(&stems);
}

static void try_copies(struct search *s, const strvec *dirs, struct str path)
{
	vec_for_each(dir, dirs) {
		if (!listings_may_hold(s->locator->listings, str_from(*dir), path))
			continue;
		try_path(s, PROOF_NONE, "%s/%.*s", *dir, STR_ARG(path));
		try_path(s, PROOF_NONE, "%s/%.*s.debug", *dir, STR_ARG(path));
	}
}

/* Names that people give to copies. They need a build ID to go by. */
static void try_likely_names(struct search *s)
{
	struct str path =
		s->image.kernel && s->image.anchor.len ? STR("/vmlinux") : real_path(&s->image);

	if (!s->image.buildid.len || !str_basename(path).len)
		return;
	try_copies(s, &s->locator->given, str_basename(path));
	try_copies(s, &s->locator->mirrors, path);
}

static void try_own_vdso(struct search *s)
{
	struct elf_file *f;
	struct error *err;

	if (search_is_over(s) || !str_is(s->image.path, "[vdso]"))
		return;
	err = elf_file_own_vdso(&f);
	if (err)
		note_failure(s, err);
	else
		consider(s, f, PROOF_NONE);
}

static void try_everywhere(struct search *s)
{
	try_recorded_paths(s);
	doubt_if_rebuilt(s);
	try_keyed(s);
	try_split(s);
	try_likely_names(s);
	try_own_vdso(s);
}

/* With its final slash, if it has one. */
static struct str directory_of(struct str path)
{
	return str_span(path.ptr, str_basename(path).ptr);
}

static void try_link_beside(struct search *s, struct str path, struct str name)
{
	struct str dir = directory_of(path);

	try_path(s, PROOF_CRC, "%.*s%.*s", STR_ARG(dir), STR_ARG(name));
	try_path(s, PROOF_CRC, "%.*s.debug/%.*s", STR_ARG(dir), STR_ARG(name));
}

/* The name in the debuglink of @executable, or none. Its checksum becomes the one to find. */
static struct str read_debuglink(struct search *s, const struct elf_file *executable)
{
	struct str link = elf_file_section_bytes(executable, ".gnu_debuglink");
	struct cursor c = cursor_on(link.ptr, link.len);
	struct str name = cursor_cstring(&c);

	cursor_skip(&c, align_up(name.len + 1, sizeof(uint32_t)) - (name.len + 1));
	s->crc = cursor_u32(&c);
	return c.overrun ? STR("") : name;
}

static void try_debuglink(struct search *s, const struct elf_file *executable)
{
	struct str name = read_debuglink(s, executable), path = real_path(&s->image);

	if (!name.len)
		return;
	try_link_beside(s, str_from(executable->path), name);
	if (path.len && !str_is(path, executable->path))
		try_link_beside(s, path, name);
	vec_for_each(dir, &s->locator->given)
		try_path(s, PROOF_CRC, "%s/%.*s", *dir, STR_ARG(name));
	vec_for_each(dir, &s->locator->mirrors)
		try_path(s, PROOF_CRC, "%s/%.*s%.*s", *dir, STR_ARG(directory_of(path)),
			 STR_ARG(name));
}

static struct error *search_end(struct search *s, struct elf_file **out)
{
	arena_release(&s->arena);
	error_free(s->why);
	if (s->fatal) {
		elf_file_free(s->found);
		return s->fatal;
	}
	if (s->found && is_in_cache(s->locator, s->found->path))
		trim_mark_used(s->found->path);
	*out = s->found;
	return NULL;
}

#define REMEDY_BY_ID "point --debug-dir or --sysroot at a copy"
#define REMEDY_BY_PATH "point --sysroot at a copy"
#define MISSING "no such file, here or in the cache; "

const char *locate_why_missing(const struct image *image)
{
	return image->buildid.len ? MISSING REMEDY_BY_ID : MISSING REMEDY_BY_PATH;
}

static struct error *not_found(const struct search *s)
{
	if (s->why)
		return error_of(ERROR_NEGATIVE, "%s; %s", s->why->message,
				s->image.buildid.len ? REMEDY_BY_ID : REMEDY_BY_PATH);
	return error_of(ERROR_NEGATIVE, "%.*s: %s", STR_ARG(s->image.path),
			locate_why_missing(&s->image));
}

struct error *locate_executable(const struct locator *l, const struct image *image,
				struct elf_file **out)
{
	struct search s = { .locator = l, .image = *image, .goal = FOR_CODE };

	try_everywhere(&s);
	if (!search_is_over(&s)) {
		s.fatal = not_found(&s);
		if (!s.saw_any && s.fatal->kind == ERROR_NEGATIVE)
			s.fatal->errnum = ENOENT;
	}
	return search_end(&s, out);
}

struct error *locate_debug(const struct locator *l, const struct image *image,
			   const struct elf_file *executable, struct elf_file **out)
{
	struct search s = { .locator = l, .image = *image, .goal = FOR_DEBUG };

	if (executable) {
		s.detail = elf_file_detail(executable);
		if (executable->buildid.len) {
			s.image.buildid = executable->buildid;
			s.image.inexact = false;
		}
		try_debuglink(&s, executable);
	}
	if (s.image.buildid.len)
		try_everywhere(&s);
	else
		try_keyed(&s);
	return search_end(&s, out);
}

struct error *locate_debug_beside(const struct elf_file *executable, struct elf_file **out)
{
	struct search s = { .image.buildid = executable->buildid,
			    .goal = FOR_DEBUG,
			    .detail = elf_file_detail(executable) };
	struct str name = read_debuglink(&s, executable);

	if (name.len)
		try_link_beside(&s, str_from(executable->path), name);
	return search_end(&s, out);
}

/* A relative link starts from where @debug really is, which is not under .build-id. */
static void try_relative_altlink(struct search *s, const struct elf_file *debug)
{
	char real[PATH_MAX];

	if (realpath(debug->path, real))
		try_path(s, PROOF_NONE, "%.*s%.*s", STR_ARG(directory_of(str_from(real))),
			 STR_ARG(s->image.path));
}

struct str read_altlink(const struct elf_file *debug, struct buf *id)
{
	struct str link = elf_file_section_bytes(debug, ".gnu_debugaltlink"), path, bytes;
	struct cursor c = cursor_on(link.ptr, link.len);

	if (link.len) {
		path = cursor_cstring(&c);
		bytes = cursor_bytes(&c, cursor_left(&c));
	} else {
		bool is_supplement;

		link = elf_file_section_bytes(debug, ".debug_sup");
		c = cursor_on(link.ptr, link.len);
		cursor_u16(&c); /* the version */
		is_supplement = cursor_u8(&c);
		path = cursor_cstring(&c);
		bytes = cursor_bytes(&c, is_supplement ? 0 : cursor_varint(&c));
	}
	buf_put_hex_bytes(id, bytes.ptr, bytes.len);
	return bytes.len ? path : STR("");
}

struct error *locate_alt(const struct locator *l, const struct elf_file *debug,
			 struct elf_file **out)
{
	struct buf id = { 0 };
	struct search s = { .locator = l, .image.path = read_altlink(debug, &id), .goal = FOR_ALT };
	struct error *err;

	s.image.buildid = buf_str(&id);
	s.fatal = buf_error(&id);
	if (s.image.buildid.len) {
		if (!str_starts(s.image.path, "/"))
			try_relative_altlink(&s, debug);
		try_everywhere(&s);
		if (!search_is_over(&s))
			s.fatal = not_found(&s);
	}
	err = search_end(&s, out);
	buf_release(&id);
	return err;
}

static bool add_companion(struct arena *arena, strvec *paths, struct str dir, const char *name)
{
	const char *path = arena_printf(arena, "%.*s%s%s", STR_ARG(dir),
					!dir.len || str_ends(dir, "/") ? "" : "/", name);

	return path && vec_push(paths, path);
}

struct error *locate_companions(const struct locator *l, const struct image *image,
				const char *debug, const char *name, struct arena *arena,
				strvec *paths)
{
	strvec keyed = { 0 };
	struct error *err = keyed_places(l, image, arena, &keyed);
	bool ok = add_companion(arena, paths, directory_of(str_from(debug)), name) &&
		  add_companion(arena, paths, directory_of(real_path(image)), name);

	vec_for_each(dir, &keyed)
		ok = ok && add_companion(arena, paths, str_from(*dir), name);
	vec_for_each(dir, &l->given)
		ok = ok && add_companion(arena, paths, str_from(*dir), name);
	vec_release(&keyed);
	return error_worst(err, ok ? NULL : error_nomem());
}
