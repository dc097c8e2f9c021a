#include "pbuildid/cache.h"

#include <errno.h>

#include "base/dir.h"
#include "base/escape.h"
#include "base/number.h"
#include "common/tool.h"
#include "elf/cache.h"
#include "elf/needs.h"
#include "elf/pack.h"
#include "stream/reader.h"

/* What a mode does with its operands. */
struct visitor {
	struct error *(*file)(void *ctx, const struct elf_file *f);
	void *ctx;
	struct sink records;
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
	TRY(reader_open(paths, tool_diag(), &reader));
	err = reader_drain(reader, v->records);
	reader_free(reader);
	return err;
}

static bool is_fatal(const struct error *err)
{
	return err && err->kind < ERROR_CUT;
}

/* Goes on after a cut or a negative answer, and returns the gravest. */
static struct error *visit_paths(struct visitor *v, char **paths)
{
	struct error *worst = NULL;

	tool_survive_interrupt(paths);
	if (!*paths)
		return visit_path(v, "-");
	for (; *paths && !is_fatal(worst); paths++) {
		struct error *err = visit_path(v, *paths);

		if (err && worst)
			diag_say(tool_diag(), "%s",
				 (err->kind < worst->kind ? worst : err)->message);
		worst = error_worst(worst, err);
	}
	return worst;
}

struct cache_listing {
	struct output *out;
	struct strmap lines;
	struct buf line;
};

static struct error *list_once(struct cache_listing *l, struct str buildid, struct str path)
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

struct error *list_command(char **paths, const char *output)
{
	struct cache_listing l = { 0 };
	struct error *err;

	TRY(output_open(output, OUTPUT_SHARED, &l.out));
	err = visit_paths(&(struct visitor){ list_file, &l, { list_record, &l } }, paths);
	if (!is_fatal(err) || strmap_len(&l.lines))
		err = error_worst(err, output_close(l.out));
	output_free(l.out);
	strmap_release(&l.lines);
	buf_release(&l.line);
	return err;
}

static struct error *gather_operand(void *ctx, const struct elf_file *f)
{
	return gather_file(ctx, f);
}

static struct error *gather_paths(char **paths, const struct locate_options *where,
				  struct keeper keeper)
{
	struct locator *locator = NULL;
	struct needs *needs = needs_new();
	struct error *err = needs ? locator_new(where, &locator) : error_nomem();
	struct gatherer g = { locator, keeper, tool_diag() };

	if (!err)
		err = visit_paths(&(struct visitor){ gather_operand, &g, needs_sink(needs) },
				  paths);
	if (!is_fatal(err))
		err = error_worst(err, needs_gather(needs, &g));
	locator_free(locator);
	needs_free(needs);
	return err;
}

struct error *add_command(char **paths, const struct locate_options *where)
{
	struct cache *cache;
	struct error *err;

	TRY(cache_open(&cache));
	if (cache_limit(cache))
		err = gather_paths(paths, where, cache_keeper(cache));
	else
		err = error_new("the cache is turned off; unset " CACHE_LIMIT_VARIABLE);
	return error_worst(err, cache_close(cache));
}

struct error *pack_command(char **paths, const struct locate_options *where, const char *output)
{
	struct pack pack = { 0 };
	struct error *err;

	TRY(output_open(output, OUTPUT_PRIVATE, &pack.out));
	if (output_is_terminal(pack.out))
		err = error_new("will not write an archive to a terminal; use -o FILE.tar.zst");
	else
		err = gather_paths(paths, where, pack_keeper(&pack));
	if (!is_fatal(err))
		err = error_worst(err, pack_finish(&pack));
	output_free(pack.out);
	pack_release(&pack);
	return err;
}

struct error *gc_command(char **operands)
{
	struct cache_usage usage;
	struct cache *cache;
	struct error *err;
	uint64_t limit = 0;

	if (*operands && (operands[1] || !parse_size(str_from(*operands), &limit)))
		return error_new(
			"--gc takes at most a size, such as 500M, or 0 to empty the cache");
	TRY(cache_open(&cache));
	err = cache_trim(cache, *operands ? limit : cache_limit(cache), &usage);
	if (!err)
		diag_say(tool_diag(),
			 "%s: removed %" PRIu64 " (%.1f MiB), kept %" PRIu64 " (%.1f MiB)",
			 cache_path(cache), usage.removed, (double)usage.removed_bytes / MIB,
			 usage.kept, (double)usage.kept_bytes / MIB);
	return error_worst(err, cache_close(cache));
}
