#include "code/annotate/sources.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/utf8.h"

#define SOURCE_MAX (256 * MIB)

struct source_file {
	struct buf text;
	VEC(struct str) lines;
};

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

	for (struct str tail = file; tail.ptr; str_split(&tail, '/', &dropped))
		vec_for_each(dir, s->dirs)
			if (exists(path, *dir, tail, &st))
				return true;
	return s->sysroot && exists(path, s->sysroot, file, &st);
}

static bool find_in_place(const struct sources *s, struct str file, struct buf *path)
{
	struct stat st;

	if (!exists(path, "", file, &st))
		return false;
	if (s->recorded &&
	    (uint64_t)st.st_mtim.tv_sec * NSEC_PER_SEC + (uint64_t)st.st_mtim.tv_nsec > s->recorded)
		diag_say(s->diag,
			 "%s: changed since the recording, so its lines may not be those that ran; "
			 "give the old one with --source-dir",
			 buf_cstr(path));
	return true;
}

static struct error *split_lines(struct source_file *f)
{
	struct str rest = buf_str(&f->text), line;

	str_eat(&rest, UTF8_BOM);
	while (str_line(&rest, &line))
		if (!vec_push(&f->lines, line))
			return error_nomem();
	return NULL;
}

static struct error *load(const struct sources *s, struct str file, struct source_file *f)
{
	struct buf path = { 0 };
	struct error *err;

	if (find_moved(s, file, &path) || find_in_place(s, file, &path))
		diag_error(s->diag, file_read(buf_cstr(&path), SOURCE_MAX, &f->text));
	else
		diag_say(s->diag, "%.*s: no such source file; say where it is with --source-dir",
			 STR_ARG(file));
	err = buf_error(&path);
	buf_release(&path);
	return err ? err : split_lines(f);
}

struct error *sources_line(struct sources *s, struct str file, uint32_t number, struct str *text)
{
	bool known = table_find(&s->files, file);
	struct source_file *f = table_value(&s->files, file, sizeof(*f));

	if (!f)
		return error_nomem();
	if (!known)
		TRY(load(s, file, f));
	*text = number && number <= f->lines.len ? f->lines.items[number - 1] : STR("");
	return NULL;
}

void sources_release(struct sources *s)
{
	for (size_t i = 0; i < table_len(&s->files); i++) {
		struct source_file *f = table_at(&s->files, i)->ptr;

		if (f) {
			buf_release(&f->text);
			vec_release(&f->lines);
		}
	}
	table_release(&s->files);
}
