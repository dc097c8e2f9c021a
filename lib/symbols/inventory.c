#include "symbols/inventory.h"

#include <errno.h>

#include "base/dir.h"
#include "base/escape.h"
#include "base/strmap.h"
#include "stream/reader.h"
#include "symbols/needs.h"

/* What to do with each ELF file, and with the records of each stream. */
struct visitor {
	struct error *(*file)(void *ctx, const struct elf_file *f);
	void *ctx;
	struct sink records;
	const struct diag *diag;
};

/* Sets *@is_elf, and visits the file if it is. */
static struct error *visit_if_elf(const struct visitor *v, const char *path, bool *is_elf)
{
	struct elf_file *f;
	struct error *err = elf_file_open(path, &f);

	*is_elf = !err || err->errnum != ENOEXEC;
	if (!*is_elf) {
		error_free(err);
		return NULL;
	}
	TRY(err);
	err = v->file(v->ctx, f);
	elf_file_free(f);
	return err;
}

/* In a directory, a file without a build ID is no more remarkable than one that is not ELF. */
static struct error *visit_member(void *ctx, const char *path, const struct stat *st UNUSED)
{
	struct error *err = visit_if_elf(ctx, path, &(bool){ false });

	if (!err || err->kind != ERROR_NEGATIVE)
		return err;
	error_free(err);
	return NULL;
}

static struct error *visit_path(struct visitor *v, const char *path)
{
	const char *const paths[] = { path, NULL };
	struct reader *reader;
	struct error *err;
	bool is_elf = false;

	if (strcmp(path, "-")) {
		if (dir_exists(path))
			return dir_walk(path, visit_member, v);
		TRY(visit_if_elf(v, path, &is_elf));
	}
	if (is_elf)
		return NULL;
	TRY(reader_open(paths, v->diag, &reader));
	err = reader_drain(reader, v->records);
	reader_free(reader);
	return err;
}

/* Goes on after a cut or a negative answer, and returns the gravest. */
static struct error *visit_paths(struct visitor *v, char **paths)
{
	struct error *worst = NULL;

	if (!*paths)
		return visit_path(v, "-");
	for (; *paths && !error_is_fatal(worst); paths++) {
		struct error *err = visit_path(v, *paths);

		if (err && worst)
			diag_say(v->diag, "%s", (err->kind < worst->kind ? worst : err)->message);
		worst = error_worst(worst, err);
	}
	return worst;
}

struct id_list {
	struct output *out;
	struct strmap lines;
	struct buf line;
};

static struct error *list_once(struct id_list *l, struct str buildid, struct str path)
{
	bool added;

	buf_clear(&l->line);
	escape_value(&l->line, buildid);
	buf_putc(&l->line, '\t');
	escape_value(&l->line, path);
	buf_putc(&l->line, '\n');
	if (l->line.failed || !strmap_intern(&l->lines, buf_str(&l->line), &added))
		return error_nomem();
	if (added)
		buf_put_str(output_buf(l->out), buf_str(&l->line));
	return output_commit(l->out);
}

static struct error *list_file(void *ctx, const struct elf_file *f)
{
	if (!f->buildid.len)
		return error_of(ERROR_NEGATIVE, "%s: no build ID; link it with -Wl,--build-id",
				f->path);
	return list_once(ctx, f->buildid, str_from(f->path));
}

static struct error *list_record(void *ctx, struct record *rec)
{
	if (rec->type != REC_MAP || !record_str(rec, F_BUILDID).len)
		return NULL;
	return list_once(ctx, record_str(rec, F_BUILDID), record_str(rec, F_PATH));
}

struct error *inventory_list(char **paths, struct output *out, const struct diag *diag)
{
	struct id_list l = { .out = out };
	struct error *err =
		visit_paths(&(struct visitor){ list_file, &l, { list_record, &l }, diag }, paths);

	strmap_release(&l.lines);
	buf_release(&l.line);
	return err;
}

static struct error *gather_operand(void *ctx, const struct elf_file *f)
{
	return gather_file(ctx, f);
}

struct error *inventory_gather(char **paths, struct gatherer *g)
{
	struct needs *needs = needs_new();
	struct error *err;

	if (!needs)
		return error_nomem();
	err = visit_paths(&(struct visitor){ gather_operand, g, needs_sink(needs), g->diag },
			  paths);
	if (!error_is_fatal(err))
		err = error_worst(err, needs_gather(needs, g));
	needs_free(needs);
	return err;
}
