#include "source/files.h"

#include <errno.h>

#include "base/dir.h"
#include "base/file.h"
#include "formats/oeqa-log.h"
#include "source/identify.h"
#include "source/layout.h"
#include "store/objects.h"

struct source_walk {
	const struct source *source;
	const struct diag *diag;
	source_visitor *visit;
	void *ctx;
	struct error *cut;
	struct arena arena;
	struct buf name;

	/* On disk. */
	const char *top; /* nothing outside this directory is read */
	strvec paths;
	struct strmap oeqa_dirs; /* those that hold a testresults.json, each with its slash */

	/* In a store. */
	strvec trees;
	struct tree_listing listing;
	const struct tree_entry *tree_start; /* of the tag that is being read */
	struct blob_reader results, siblings;
};

static struct str parent_of(struct str path)
{
	path.len -= str_basename(path).len;
	return path;
}

static struct error *read_from_tree(struct source_walk *w, const char *path, struct buf *out)
{
	for (const struct tree_entry *entry = w->tree_start;
	     entry <= &vec_last(&w->listing.entries) && entry->tree == w->tree_start->tree; entry++)
		if (!strcmp(entry->path, path))
			return blobs_read(&w->siblings, entry->id, out);
	return error_os(ENOENT, "%s", path);
}

static struct error *read_sibling(const struct result_file *file, const char *name, struct buf *out)
{
	const struct source_file *f = container_of(file, struct source_file, file);
	char *path = str_printf("%.*s%s", STR_ARG(parent_of(f->full_path)), name);
	struct error *err;

	if (!path)
		return error_nomem();
	if (f->tag)
		err = read_from_tree(f->walk, path, out);
	else
		err = dir_confine(f->walk->top, path) ?: file_read(path, quota_of(1).limit, out);
	free(path);
	return err;
}

/* Takes over the input, which may be NULL. */
static struct error *visit_file(struct source_walk *w, struct source_file *f)
{
	struct error *err = NULL;

	f->walk = w;
	f->file.diag = w->diag;
	f->file.read_sibling = f->full_path.len ? read_sibling : NULL;
	if (f->file.in)
		err = identify_file(&f->file, str_basename(f->full_path));
	if (!err)
		err = w->visit(w->ctx, f);
	input_free(f->file.in);
	if (!error_is_cut(err))
		return err;
	diag_error(w->diag, w->cut);
	w->cut = err;
	return NULL;
}

static struct error *walk_file(struct source_walk *w, const char *path)
{
	struct source_file f = { .full_path = str_from(strcmp(path, "-") ? path : "") };

	w->top = arena_printf(&w->arena, "%.*s.", STR_ARG(parent_of(f.full_path)));
	TRY(w->top ? input_open(path, &f.file.in) : error_nomem());
	return visit_file(w, &f);
}

static struct error *note_path(void *ctx, const char *path, const struct stat *st UNUSED)
{
	struct source_walk *w = ctx;
	struct error *outside = dir_confine(w->top, path);
	struct str copy = arena_str(&w->arena, str_from(path));

	if (outside) {
		diag_error(w->diag, error_remedy(outside, "it is passed over"));
		return NULL;
	}
	if (!copy.ptr || !vec_push(&w->paths, copy.ptr))
		return error_nomem();
	if (str_is(str_basename(copy), OEQA_FILE) &&
	    !strmap_intern(&w->oeqa_dirs, parent_of(copy), NULL))
		return error_nomem();
	return NULL;
}

/* Logs and reports that were made from a testresults.json would count its tests twice. */
static bool is_derived(const struct source_walk *w, struct str path)
{
	struct str name = plain_name(str_basename(path)), dir = parent_of(path);

	if (str_starts(name, ATOMIC_PREFIX))
		return true;
	if (str_is(name, "junit.xml"))
		return strmap_find(&w->oeqa_dirs, dir);
	while (str_ends(name, ".log") && dir.len) {
		if (strmap_find(&w->oeqa_dirs, dir))
			return true;
		dir = parent_of((struct str){ dir.ptr, dir.len - 1 });
	}
	return false;
}

static struct error *walk_directory(struct source_walk *w, const char *top)
{
	size_t prefix = strlen(top) + !str_ends(str_from(top), "/");

	w->top = top;
	TRY(dir_walk(top, note_path, w));
	vec_for_each(path, &w->paths) {
		struct source_file f = { .file.path = *path + prefix,
					 .full_path = str_from(*path) };

		if (!is_derived(w, f.full_path))
			TRY(input_open(*path, &f.file.in));
		TRY(visit_file(w, &f));
	}
	return NULL;
}

static bool holds_results(const struct tree_entry *entry)
{
	return str_starts(str_from(entry->mode), "100") && is_stored_result(str_from(entry->path));
}

static struct error *walk_entry(struct source_walk *w, const struct tree_entry *entry)
{
	struct source_file f = { .file.path = entry->path,
				 .full_path = str_from(entry->path),
				 .tag = &w->source->tags.items[entry->tree] };
	struct str blob;

	if (!w->tree_start || w->tree_start->tree != entry->tree)
		w->tree_start = entry;
	buf_clear(&w->name);
	buf_printf(&w->name, "%s/%s", w->results.repo->path, entry->path);
	input_claim(buf_cstr(&w->name)); /* in a checkout */
	if (holds_results(entry)) {
		buf_clear(&w->name);
		buf_printf(&w->name, "%s::%s:%s", w->results.repo->path, f.tag->name, entry->path);
		TRY(blobs_next(&w->results, &blob));
		TRY(input_from_memory(buf_cstr(&w->name), blob, &f.file.in));
	}
	return str_starts(str_from(entry->mode), "100") ? visit_file(w, &f) : NULL;
}

static struct error *walk_store(struct source_walk *w)
{
	w->results.repo = &w->source->store->repo;
	w->results.limit = quota_of(2).limit;
	w->siblings = w->results;
	input_claim(w->results.repo->path); /* if it is a bundle */
	vec_for_each(tag, &w->source->tags)
		if (!vec_push(&w->trees, tag->tree))
			return error_nomem();
	TRY(trees_list(w->results.repo, &w->trees, &w->listing));
	vec_for_each(entry, &w->listing.entries)
		if (holds_results(entry) && !vec_push(&w->results.queue, entry->id))
			return error_nomem();
	vec_for_each(entry, &w->listing.entries)
		TRY(walk_entry(w, entry));
	return NULL;
}

struct error *source_walk(const struct source *s, const struct diag *diag, source_visitor *visit,
			  void *ctx)
{
	struct source_walk w = { .source = s, .diag = diag, .visit = visit, .ctx = ctx };
	struct error *err = NULL;

	if (s->tags.len)
		err = walk_store(&w);
	else if (s->path && strcmp(s->path, "-") != 0 && dir_exists(s->path))
		err = walk_directory(&w, s->path);
	else if (s->path)
		err = walk_file(&w, s->path);
	arena_release(&w.arena);
	buf_release(&w.name);
	vec_release(&w.paths);
	strmap_release(&w.oeqa_dirs);
	vec_release(&w.trees);
	tree_listing_release(&w.listing);
	blobs_release(&w.results);
	blobs_release(&w.siblings);
	if (!err)
		return w.cut;
	diag_error(diag, w.cut);
	return err;
}
