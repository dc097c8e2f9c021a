#include "annotate/sources.h"

#include "base/dir.h"
#include "base/file.h"
#include "elf/identity.h"
#include "stream/input.h"

#define SOURCE_MAX (256 * MIB)

struct source_text {
	struct buf text;
	VEC(struct str) lines;
};

struct error *sources_check_dirs(const strvec *dirs)
{
	vec_for_each(dir, dirs)
		if (!dir_exists(*dir))
			return error_new("--source-dir %s: no such directory", *dir);
	return NULL;
}

/* Sets @path, and tells whether a file is there. Files of /proc have no size, and do not count. */
static bool exists(struct buf *path, const char *dir, struct str rest, struct stat *st)
{
	buf_clear(path);
	buf_puts(path, dir);
	if (*dir && !str_starts(rest, "/"))
		buf_putc(path, '/');
	buf_put_str(path, rest);
	return !stat(buf_cstr(path), st) && S_ISREG(st->st_mode) && st->st_size;
}

/* The longest tail of @file wins, since two folders may each have their util.c. */
static bool find_moved(const struct sources *s, struct str file, struct buf *path)
{
	struct str dropped;
	struct stat st;

	for (struct str tail = file; tail.len; str_split(&tail, '/', &dropped))
		vec_for_each(dir, s->dirs)
			if (exists(path, *dir, tail, &st))
				return true;
	return s->sysroot && exists(path, s->sysroot, file, &st);
}

static void note_fault(struct faulty_files *faulty, struct str file)
{
	if (!faulty->count++)
		faulty->first = file;
}

static bool find_in_place(struct sources *s, struct str file, struct buf *path)
{
	struct stat st;

	if (!exists(path, "", file, &st))
		return false;
	if (s->recorded && stat_mtime(&st) > s->recorded)
		note_fault(&s->changed, file);
	return true;
}

static struct error *split_lines(struct source_text *f)
{
	struct str rest = buf_str(&f->text), line;

	while (str_line(&rest, &line))
		if (!vec_push(&f->lines, line))
			return error_nomem();
	return NULL;
}

static struct error *load(struct sources *s, struct str file, struct source_text *f)
{
	struct buf path = { 0 };
	struct error *err;

	if (find_moved(s, file, &path) || find_in_place(s, file, &path))
		error_free(file_read(buf_cstr(&path), SOURCE_MAX, &f->text) ?:
				   input_decode(buf_cstr(&path), SOURCE_MAX, &f->text));
	if (!f->text.len)
		note_fault(&s->missing, file);
	err = buf_error(&path);
	buf_release(&path);
	return err ? err : split_lines(f);
}

struct error *sources_line(struct sources *s, struct str file, uint32_t number, struct str *text)
{
	bool known = strmap_find(&s->files, file);
	struct source_text *f = strmap_value(&s->files, file, sizeof(*f));

	if (!f)
		return error_nomem();
	if (!known)
		TRY(load(s, strmap_find(&s->files, file)->key, f));
	*text = number && number <= f->lines.len ? f->lines.items[number - 1] : STR("");
	return NULL;
}

static void report(const struct faulty_files *faulty, const struct diag *diag, const char *fault)
{
	if (faulty->count == 1)
		diag_say(diag, "%.*s: %s", STR_ARG(faulty->first), fault);
	else if (faulty->count)
		diag_say(diag, "%.*s and %zu more: %s", STR_ARG(faulty->first), faulty->count - 1,
			 fault);
}

void sources_report(const struct sources *s, const struct diag *diag)
{
	report(&s->missing, diag, "cannot read the source; say where it is with --source-dir");
	report(&s->changed, diag,
	       "changed since the recording, so these may not be the lines that ran; "
	       "give the old source with --source-dir");
}

void sources_release(struct sources *s)
{
	for (size_t i = 0; i < strmap_len(&s->files); i++) {
		struct source_text *f = strmap_at(&s->files, i)->ptr;

		if (f) {
			buf_release(&f->text);
			vec_release(&f->lines);
		}
	}
	strmap_release(&s->files);
}
