#include "source/files.h"

#include <errno.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/strmap.h"
#include "base/utf8.h"
#include "oeqa/log-codec.h"
#include "store/layout.h"
#include "store/revs.h"

struct file_origin {
	const char *full_path;	  /* on disk, or in the tree */
	struct repo *repo;	  /* or NULL */
	const tree_listing *tree; /* with a repo */
};

struct source_walker {
	const struct diag *diag;
	source_visitor *visit;
	void *ctx;
	struct error *cut;
	struct arena arena;
	strvec paths;		 /* below a directory */
	struct strmap oeqa_dirs; /* those that hold a testresults.json, each with its slash */
};

static struct str parent_of(struct str path)
{
	path.len -= str_basename(path).len;
	return path;
}

static struct error *read_sibling(const struct result_file *file, const char *name, struct buf *out)
{
	const struct file_origin *origin = container_of(file, struct source_file, file)->origin;
	struct str dir = parent_of(str_from(origin->full_path));
	char *path = str_printf("%.*s%s", STR_ARG(dir), name);
	const struct tree_entry *found = NULL;
	struct error *err;

	if (!path)
		return error_nomem();
	if (origin->repo) {
		vec_for_each(entry, origin->tree)
			if (!strcmp(entry->path, path))
				found = entry;
		err = found ? repo_read_blob(origin->repo, found->id, out) :
			      error_os(ENOENT, "%s", path);
	} else {
		err = file_read(path, RESULT_FILE_MAX, out);
	}
	free(path);
	return err;
}

static struct str without_compression(struct str name)
{
	if (str_ends(name, ".gz") || str_ends(name, ".zst"))
		name = str_span(name.ptr, memrchr(name.ptr, '.', name.len));
	return name;
}

static struct source_file describe(const struct file_origin *origin, const char *path)
{
	struct source_file f = { .file.path = path, .directory = STR(""), .origin = origin };

	if (origin->full_path) {
		struct str dir = parent_of(str_from(origin->full_path));

		dir.len -= dir.len > 0;
		f.directory = str_basename(dir);
		f.file.read_sibling = read_sibling;
	}
	return f;
}

static struct error *unrecognised(struct input *in)
{
	struct str head;

	TRY(input_peek(in, 1, &head));
	if (str_starts(head, "PERFILE2"))
		return error_new("%s: this is perf.data; import it with pcapture -i",
				 input_name(in));
	return error_new(
		"%s: line 1: neither a stream nor results in a format that presult-tests(7) lists",
		input_name(in));
}

static bool is_markup_name(struct str name)
{
	return str_ends(name, ".json") || str_ends(name, ".xml");
}

/* Could it be another program's JSON or XML? */
static bool starts_as_markup(struct input *in)
{
	struct str head = STR("");

	error_free(input_peek(in, 1, &head));
	str_eat(&head, UTF8_BOM);
	head = str_trim(head);
	return str_starts(head, "{") || str_starts(head, "[") || str_starts(head, "<");
}

/* Sets the format. Whether an odd file is broken, or just not results, depends on its name. */
static struct error *identify(struct source_file *f)
{
	struct str name = without_compression(str_basename(str_from(f->origin->full_path)));
	bool is_source = !f->file.path;
	bool required = str_ends(name, ".tap") || (!is_source && str_ends(name, ".pstream"));
	bool expected = required || is_markup_name(name);
	struct error *err = result_sniff(f->file.in, &f->format);

	if (err && !expected && !is_source) {
		error_free(err);
		f->format = RESULT_UNKNOWN;
		return NULL;
	}
	if (err) {
		/* A cut would let the walk go on, and nothing of this file was delivered. */
		if (!is_source)
			err->kind = ERROR_TROUBLE;
		return err;
	}
	if (f->format == RESULT_EMPTY && expected)
		return error_new("%s: line 1: the file is empty; see why its writer stopped",
				 input_name(f->file.in));
	if (f->format == RESULT_EMPTY)
		f->format = is_source ? RESULT_STREAM : RESULT_UNKNOWN;
	if (!f->format && str_is(name, OEQA_FILE))
		f->format = RESULT_OEQA;
	if (!f->format && (is_source || required || (expected && !starts_as_markup(f->file.in))))
		return unrecognised(f->file.in);
	return NULL;
}

/* Takes over the input, which may be NULL. */
static struct error *visit_file(struct source_walker *w, struct source_file *f)
{
	struct error *err = f->file.in ? identify(f) : NULL;

	if (!f->format) {
		input_free(f->file.in);
		f->file.in = NULL;
	}
	f->file.diag = w->diag;
	if (!err)
		err = w->visit(w->ctx, f);
	input_free(f->file.in);
	if (!error_is_cut(err))
		return err;
	diag_error(w->diag, w->cut);
	w->cut = err;
	return NULL;
}

static struct error *walk_file(struct source_walker *w, const char *spec)
{
	struct file_origin origin = { .full_path = strcmp(spec, "-") ? spec : NULL };
	struct source_file f = describe(&origin, NULL);

	TRY(input_open(spec, &f.file.in));
	return visit_file(w, &f);
}

static struct error *note_path(void *ctx, const char *path, const struct stat *st UNUSED)
{
	struct source_walker *w = ctx;
	struct str copy = arena_str(&w->arena, str_from(path));

	if (!copy.ptr || !vec_push(&w->paths, copy.ptr))
		return error_nomem();
	if (str_is(str_basename(copy), OEQA_FILE) &&
	    !strmap_intern(&w->oeqa_dirs, parent_of(copy), NULL))
		return error_nomem();
	return NULL;
}

/* Logs and reports that were made from a testresults.json would count its tests twice. */
static bool is_derived(const struct source_walker *w, struct str path)
{
	struct str name = without_compression(str_basename(path)), dir = parent_of(path);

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

static struct error *walk_directory(struct source_walker *w, const char *top)
{
	size_t prefix = strlen(top) + !str_ends(str_from(top), "/");

	TRY(dir_walk(top, note_path, w));
	vec_for_each(path, &w->paths) {
		struct file_origin origin = { .full_path = *path };
		struct source_file f = describe(&origin, *path + prefix);

		if (!is_derived(w, str_from(*path)))
			TRY(input_open(*path, &f.file.in));
		TRY(visit_file(w, &f));
	}
	return NULL;
}

static struct error *walk_tree(struct source_walker *w, struct repo *repo, const char *tag,
			       const tree_listing *tree, struct buf *blob)
{
	vec_for_each(entry, tree) {
		struct file_origin origin = { entry->path, repo, tree };
		struct source_file f = describe(&origin, entry->path);

		if (!str_starts(str_from(entry->mode), "100"))
			continue;
		if (is_stored_result(str_from(entry->path))) {
			const char *name =
				arena_printf(&w->arena, "%s::%s:%s", repo->path, tag, entry->path);

			buf_clear(blob);
			TRY(name ? repo_read_blob(repo, entry->id, blob) : error_nomem());
			TRY(input_from_memory(name, buf_str(blob), &f.file.in));
		}
		TRY(visit_file(w, &f));
	}
	return NULL;
}

static struct error *walk_store(struct source_walker *w, const char *path, const char *rev)
{
	struct store_tags tags = { 0 };
	tree_listing tree = { 0 };
	struct buf blob = { 0 };
	struct repo repo;
	struct error *err = repo_open(&repo, path);

	if (!err)
		err = revs_find(&repo, rev, w->diag, &tags);
	for (size_t i = 0; !err && i < tags.list.len; i++) {
		tree.len = 0;
		err = repo_list(&repo, tags.list.items[i].target, &w->arena, &tree);
		if (!err)
			err = walk_tree(w, &repo, tags.list.items[i].name, &tree, &blob);
	}
	buf_release(&blob);
	vec_release(&tree);
	tags_release(&tags);
	repo_close(&repo);
	return err;
}

static struct error *walk_spec(struct source_walker *w, const char *spec)
{
	const char *colons = NULL, *repo;

	if (!strcmp(spec, "-"))
		return walk_file(w, spec);
	if (!access(spec, F_OK))
		return dir_exists(spec) ? walk_directory(w, spec) : walk_file(w, spec);
	if (strstr(spec, "://"))
		return error_new("%s: presult opens no network connection; download it, or pipe it "
				 "from curl and give - as the source",
				 spec);
	for (const char *at = spec; (at = strstr(at, "::")); at++)
		colons = at;
	if (!colons)
		return walk_file(w, spec);
	repo = colons == spec ? "." : arena_str(&w->arena, str_span(spec, colons)).ptr;
	return repo ? walk_store(w, repo, colons + strlen("::")) : error_nomem();
}

struct error *source_walk(const char *spec, const struct diag *diag, source_visitor *visit,
			  void *ctx)
{
	struct source_walker w = { .diag = diag, .visit = visit, .ctx = ctx };
	struct error *err = walk_spec(&w, spec);

	arena_release(&w.arena);
	vec_release(&w.paths);
	strmap_release(&w.oeqa_dirs);
	if (!err)
		return w.cut;
	diag_error(diag, w.cut);
	return err;
}
