#include "store/commit.h"

#include <inttypes.h>

#include "store/objects.h"

/* fast-import needs a name to build under. It is reset before it can reach the repository. */
#define SCRATCH_REF "refs/presult/new"

#define BLOB_MAX (2 * GIB)

#define DURABLY "-c", "core.fsync=objects,pack-metadata", "-c", "core.fsyncMethod=batch"

#define FAST_IMPORT "fast-import", "--quiet", "--done"

/*
 * By default it compresses each file twice: into a pack, and out of that into a loose object.
 * A large commit keeps its pack, and trades a little of its size for half the time.
 */
#define LARGE_COMMIT MIB
#define IN_ONE_PASS "-c", "fastimport.unpackLimit=0", "-c", "pack.compression=2"

struct error *file_set_add(struct file_set *files, struct str path, struct buf **content)
{
	*content = NULL;
	if (strmap_find(&files->by_path, path))
		return NULL;
	*content = strmap_value(&files->by_path, path, sizeof(**content));
	return *content ? NULL : error_nomem();
}

void file_set_release(struct file_set *files)
{
	for (size_t i = 0; i < strmap_len(&files->by_path); i++)
		if (strmap_at(&files->by_path, i)->ptr)
			buf_release(strmap_at(&files->by_path, i)->ptr);
	strmap_release(&files->by_path);
}

/* Git would silently let a directory replace a file of the same name. */
static struct error *check_parents(const struct file_set *files, struct str path)
{
	for (struct str dir = path; str_basename(dir).len < dir.len;) {
		dir.len -= str_basename(dir).len + 1;
		if (strmap_find(&files->by_path, dir))
			return error_new(
				"'%.*s' would be both a file and a directory; change the layout",
				STR_ARG(dir));
	}
	return NULL;
}

static void put_file_command(struct buf *script, const char *mode, const char *data,
			     struct str path)
{
	buf_printf(script, "M %s %s \"", mode, data);
	for (size_t i = 0; i < path.len; i++) {
		uint8_t c = (uint8_t)path.ptr[i];

		if (c < ' ' || c == '"' || c == '\\')
			buf_printf(script, "\\%03o", c);
		else
			buf_putc(script, (char)c);
	}
	buf_puts(script, "\"\n");
}

static void put_data(struct buf *script, struct str data)
{
	buf_printf(script, "data %zu\n", data.len);
	buf_put_str(script, data);
	buf_putc(script, '\n');
}

static struct error *list_by_hand(struct store_writer *w, const struct results_commit *c,
				  struct strmap *paths)
{
	struct buf text = { 0 };
	struct error *err =
		git_run(&w->repo.git,
			GIT_ARGS("log", "-z", "--format=", "--name-only", "--no-renames", "--root",
				 "--no-show-signature", BY_HAND, c->parent, "--"),
			STR(""), &text);
	struct str rest = buf_str(&text), path;

	while (!err && str_split(&rest, '\0', &path))
		if (path.len && !c->is_result(path) && !strmap_intern(paths, path, NULL))
			err = error_nomem();
	buf_release(&text);
	return err;
}

static struct error *carry_over(struct store_writer *w, const struct results_commit *c,
				struct buf *script)
{
	struct tree_listing listing = { 0 };
	struct strmap paths = { 0 };
	const char *tree;
	struct error *err = list_by_hand(w, c, &paths);

	if (!err && strmap_len(&paths))
		err = store_ref(w, c->parent, "^{tree}", &tree) ?:
			      trees_list(&w->repo, &(strvec){ &tree, 1, 1 }, &listing);
	vec_for_each(entry, &listing.entries)
		if (strmap_find(&paths, str_from(entry->path)))
			put_file_command(script, entry->mode, entry->id, str_from(entry->path));
	tree_listing_release(&listing);
	strmap_release(&paths);
	return err;
}

static struct error *begin_commit(struct store_writer *w, const struct results_commit *c,
				  struct buf *script)
{
	const struct revision *tested = c->tested;
	const char *message = arena_printf(
		&w->arena, RESULTS_SUBJECT "%s:%s\n\nbranch: %s\ncommit: %s\n%s", tested->branch,
		tested->commit, tested->branch, tested->commit, c->trailers);

	if (!message)
		return error_nomem();
	buf_printf(script, "commit " SCRATCH_REF "\nmark :1\nauthor %s\ncommitter %s\n", w->author,
		   w->committer);
	put_data(script, str_from(message));
	if (!c->parent)
		return NULL;
	buf_printf(script, "from %s\ndeleteall\n", c->parent);
	return carry_over(w, c, script);
}

static struct error *put_files(const struct results_commit *c, struct buf *script)
{
	const struct file_set *files = c->files;

	for (size_t i = 0; i < strmap_len(&files->by_path); i++) {
		const struct strmap_entry *file = strmap_at(&files->by_path, i);

		TRY(check_parents(files, file->key));
		TRY(buf_error(file->ptr));
		if (c->omit && c->omit(file->key))
			continue;
		if (buf_str(file->ptr).len > BLOB_MAX)
			return error_new(
				"%s would be larger than the limit of %zu MiB; store less at once",
				file->key.ptr, BLOB_MAX / MIB);
		put_file_command(script, "100644", "inline", file->key);
		put_data(script, buf_str(file->ptr));
	}
	buf_puts(script, "\nget-mark :1\nreset " SCRATCH_REF "\n\ndone\n");
	return buf_error(script);
}

struct error *store_write_commit(struct store_writer *w, const struct results_commit *c,
				 const char **id)
{
	struct buf script = { 0 };
	struct error *err = begin_commit(w, c, &script);

	if (!err)
		err = put_files(c, &script);
	if (!err)
		err = store_git(w,
				script.len < LARGE_COMMIT ?
					GIT_ARGS(DURABLY, FAST_IMPORT) :
					GIT_ARGS(DURABLY, IN_ONE_PASS, FAST_IMPORT, "--depth=0"),
				buf_str(&script), id);
	buf_release(&script);
	return err;
}

struct error *store_write_tag(struct store_writer *w, const struct revision *tested,
			      uint64_t number, const char *commit, struct buf *commands)
{
	const char *name = tag_name(&w->arena, tested, number), *text, *id;

	if (!name)
		return error_nomem();
	text = arena_printf(&w->arena,
			    "object %s\ntype commit\ntag %s\ntagger %s\n\nTest run #%" PRIu64
			    " of %s:%s\n",
			    commit, name, w->committer, number, tested->branch, tested->commit);
	if (!text)
		return error_nomem();
	TRY(store_git(w, GIT_ARGS(DURABLY, "mktag"), str_from(text), &id));
	buf_printf(commands, "create " LOCAL_TAGS "%s %s\n", name, id);
	return buf_error(commands);
}
