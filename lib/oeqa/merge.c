#include "oeqa/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "formats/oeqa-log.h"
#include "oeqa/edit.h"

struct merge {
	const struct merge_options *opts;
	bool new_wins;
	struct oeqa_set imported;
	struct strmap files; /* by path: the oeqa_group that goes there */
	struct buf text;
};

static struct error *load(struct oeqa_set *set, const char *spec)
{
	struct source source;
	struct error *err = source_open(&source, spec, set->diag) ?: oeqa_set_load(set, &source);

	source_close(&source);
	return err;
}

static struct error *assign(struct merge *m, const char *target)
{
	struct layout layout = { 0 };
	struct error *err = m->new_wins ? layout_load(&layout, target, &(bool){ false }) : NULL;

	for (size_t i = 0; !err && i < m->imported.runs.len; i++) {
		struct json *run = m->imported.runs.items[i];

		buf_clear(&m->text);
		buf_puts(&m->text, target);
		if (m->new_wins) {
			buf_puts(&m->text, str_ends(str_from(target), "/") ? "" : "/");
			oeqa_place(&layout, run, &m->text);
			buf_puts(&m->text, OEQA_FILE);
		}
		err = oeqa_groups_add(&m->imported, &m->files, &m->text, run);
	}
	layout_release(&layout);
	return err;
}

static struct error *unite(struct merge *m, const char *path, const oeqa_runs *old,
			   const struct oeqa_group *new, struct oeqa_group *all)
{
	vec_for_each(run, old)
		TRY(oeqa_group_append(all, *run));
	vec_for_each(run, &new->runs) {
		struct json **taken = oeqa_group_find(all, (*run)->key);
		bool same;

		if (!taken) {
			TRY(oeqa_group_append(all, *run));
			continue;
		}
		TRY(json_same(*taken, *run, &same));
		if (!same)
			diag_say(m->opts->diag, "%s: it has another run called '%s', which %s",
				 path, (*run)->key.ptr,
				 m->new_wins ? "is replaced" : "is kept instead");
		if (m->new_wins)
			*taken = *run;
	}
	return NULL;
}

static struct error *rewrite(struct merge *m, const char *path, const struct oeqa_group *new)
{
	struct oeqa_set old = { .defaults = m->opts->defaults, .diag = m->opts->diag };
	struct oeqa_group all = { 0 };
	struct error *err = NULL;
	struct stat st;

	if (stat(path, &st))
		st = (struct stat){ .st_mode = m->opts->mode };
	else if (!S_ISREG(st.st_mode))
		return error_new("%s: not a regular file; merge into a file or a directory", path);
	if (st.st_size)
		err = load(&old, path);
	if (!err)
		err = unite(m, path, &old.runs, new, &all);
	buf_clear(&m->text);
	if (!err)
		err = oeqa_runs_write(&m->text, &all.runs);
	if (!err)
		err = file_replace(path, buf_str(&m->text), st.st_mode & ACCESSPERMS);
	oeqa_group_release(&all);
	oeqa_set_release(&old);
	return err;
}

static bool is_link(const char *path)
{
	struct stat st;

	return !lstat(path, &st) && S_ISLNK(st.st_mode);
}

/* The file is replaced, so merges that run at once take turns by its directory. */
static struct error *rewrite_in_turn(struct merge *m, struct str path, const struct oeqa_group *new)
{
	const char *dir = arena_printf(&m->files.arena, "%.*s.",
				       (int)(path.len - str_basename(path).len), path.ptr);
	struct error *err;
	char *real;
	int fd;

	TRY(dir ? dir_make_parents(path.ptr, ACCESSPERMS) : error_nomem());
	fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_os(errno, "%s", dir);

	/* NFS refuses to lock a directory, which is no reason to refuse the merge. */
	(void)TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));

	/* A link stays one. */
	real = realpath(path.ptr, NULL);
	err = rewrite(m, real && is_link(path.ptr) ? real : path.ptr, new);
	free(real);
	close(fd);
	return err;
}

static struct error *merge_all(struct merge *m, const char *base, const char *target)
{
	TRY(load(&m->imported, base));
	if (!m->imported.runs.len)
		return error_new("%s: no results to merge; see why the tests left none", base);
	TRY(assign(m, target));
	for (size_t i = 0; i < strmap_len(&m->files); i++)
		TRY(rewrite_in_turn(m, strmap_at(&m->files, i)->key, strmap_at(&m->files, i)->ptr));
	return NULL;
}

struct error *oeqa_merge(const char *base, const char *target, const struct merge_options *opts)
{
	struct merge m = {
		.opts = opts,
		.new_wins = dir_exists(target) || str_ends(str_from(target), "/"),
		.imported = { .defaults = opts->defaults, .gather_logs = true, .diag = opts->diag },
	};
	struct error *err = merge_all(&m, base, target);

	oeqa_groups_release(&m.files);
	oeqa_set_release(&m.imported);
	buf_release(&m.text);
	return err;
}
