#include "source/deposit.h"

#include "base/dir.h"
#include "source/save.h"
#include "store/lineage.h"
#include "store/objects.h"
#include "store/remote.h"

struct delivery {
	struct store_writer *w;
	const struct deposit_options *opts;
	const struct revision *tested;
	struct layout layout;
	struct file_set files;
	struct store_tags tags;
	struct buf text;
	const char *commit, *tag;
};

/* That of the work tree, committed or not; else that of the branch, else that of HEAD. */
static struct error *load_layout(struct delivery *d, const char *parent)
{
	struct blob_reader blobs = { &d->w->repo, .limit = MIB };
	const char *blob = NULL, *name;
	struct error *err;
	bool found;

	TRY(layout_load(&d->layout, d->w->repo.path, &found));
	if (found)
		return NULL;
	if (parent)
		TRY(store_ref(d->w, parent, ":" LAYOUT_FILE, &blob));
	if (!blob)
		TRY(store_ref(d->w, "HEAD", ":" LAYOUT_FILE, &blob));
	if (!blob)
		return NULL;
	name = arena_printf(&d->w->arena, "%s: " LAYOUT_FILE, d->w->repo.path);
	err = name ? blobs_read(&blobs, blob, &d->text) : error_nomem();
	blobs_release(&blobs);
	return err ? err : layout_parse(&d->layout, name, buf_str(&d->text));
}

static bool is_log(struct str path)
{
	return str_ends(path, ".log") || str_ends(path, ".log.zst");
}

/* Copies all the files to @dir, the logs compressed. */
static struct error *archive(struct delivery *d, const char *dir)
{
	for (size_t i = 0; i < strmap_len(&d->files.by_path); i++) {
		const struct strmap_entry *file = strmap_at(&d->files.by_path, i);
		const char *path = arena_printf(&d->w->arena, "%s/%s%s", dir, file->key.ptr,
						str_ends(file->key, ".log") ? ".zst" : "");

		TRY(path ? save_file(path, buf_str(file->ptr)) : error_nomem());
	}
	return NULL;
}

/* A project may have had a branch "fix" once and "fix/this" later, but a store keeps both. */
static struct error *explain_clash(struct error *err)
{
	if (!err || !strstr(err->message, "exists; cannot create"))
		return err;
	return error_remedy(
		err, "give another --branch, or delete the old one: its tags keep its results");
}

static struct error *commit_staged(struct delivery *d, struct staging *in,
				   struct staged_revision *staged)
{
	struct results_commit commit = { .tested = d->tested,
					 .files = &d->files,
					 .is_result = is_stored_result,
					 .omit = d->opts->log_archive ? is_log : NULL };
	const char *branch = d->tested->branch, *head;
	uint64_t number;

	TRY(store_ref(d->w, "refs/heads/", branch, &head));
	commit.parent = head;
	if (!head)
		TRY(store_ref(d->w, "refs/remotes/origin/", branch, &commit.parent));
	TRY(load_layout(d, commit.parent));
	TRY(in->tested.date ? tags_load_sorted(&d->w->repo, &d->tags) :
			      tags_load(&d->w->repo, LOCAL_TAGS, &d->tags));
	buf_clear(&d->text);
	TRY(lineage_settle(&in->tested, &d->tags, &staged->tested, &d->text));
	commit.trailers = buf_cstr(&d->text);
	TRY(staging_lay_out(in, staged, &d->layout, &d->files));
	TRY(store_write_commit(d->w, &commit, &d->commit));

	number = tags_next_number(&d->tags, d->tested);
	d->tag = tag_name(&d->w->arena, d->tested, number);
	if (!d->tag)
		return error_nomem();
	buf_clear(&d->text);
	TRY(store_write_tag(d->w, d->tested, number, d->commit, &d->text));
	return explain_clash(store_move_branch(d->w, branch, head, d->commit, buf_str(&d->text)));
}

/* Pushing may have given the tag another number. */
static struct error *refind_tag(struct delivery *d)
{
	d->tags.list.len = 0;
	TRY(tags_load(&d->w->repo, LOCAL_TAGS, &d->tags));
	vec_for_each(tag, &d->tags.list)
		if (!strcmp(tag->target, d->commit))
			d->tag = tag->name;
	return NULL;
}

static struct error *publish(struct delivery *d, struct buf *tags)
{
	struct error *err = NULL;

	if (d->opts->push) {
		err = error_remedy(
			store_push(d->w, d->tested->branch),
			"the results are stored but not pushed; the next --push-tags takes them too");
		err = error_worst(err, refind_tag(d));
	}
	buf_printf(tags, "%s\n", d->tag);
	if (d->opts->log_archive) {
		const char *dir = arena_printf(&d->w->arena, "%s/%s", d->opts->log_archive, d->tag);

		err = error_worst(dir ? archive(d, dir) : error_nomem(), err);
	}
	return err;
}

/* Trouble that leaves the results stored goes to *@later, so that other revisions are too. */
static struct error *deliver(struct store_writer *w, struct staging *in,
			     struct staged_revision *staged, const struct deposit_options *opts,
			     struct buf *tags, struct error **later)
{
	struct delivery d = { .w = w, .opts = opts, .tested = &staged->tested };
	struct error *err;

	/* This only saves a merge. If the remote is out of reach, the push will say so. */
	if (opts->push)
		error_free(store_pull(w, d.tested->branch));
	err = commit_staged(&d, in, staged);
	if (!err)
		*later = error_worst(*later, publish(&d, tags));
	layout_release(&d.layout);
	file_set_release(&d.files);
	tags_release(&d.tags);
	buf_release(&d.text);
	return err;
}

static struct staged_revision *next_staged(const struct staging *in,
					   const struct deposit_options *opts, size_t *i)
{
	while (*i < strmap_len(&in->revisions)) {
		struct staged_revision *staged = strmap_at(&in->revisions, (*i)++)->ptr;

		if (!opts->only_commit || is_same_commit(staged->tested.commit, opts->only_commit))
			return staged;
	}
	return NULL;
}

struct error *deposit(const char *path, struct staging *in, const struct deposit_options *opts,
		      struct buf *tags)
{
	size_t i = 0;
	struct staged_revision *staged = next_staged(in, opts, &i);
	struct error *err, *later = NULL;
	struct store_writer w;

	if (!staged && !in->allow_empty)
		return error_new(
			"none of the results are of the commit '%s'; --allow-empty accepts that",
			opts->only_commit);
	if (!staged) {
		diag_say(in->diag, "no results to store");
		return NULL;
	}
	if (opts->log_archive)
		TRY(dir_make(opts->log_archive, ACCESSPERMS));
	err = store_writer_open(&w, path, &staged->tested, LAYOUT_FILE, in->diag);
	for (; staged && !err; staged = next_staged(in, opts, &i))
		err = deliver(&w, in, staged, opts, tags, &later);
	if (!err)
		store_tidy(&w);
	store_writer_close(&w);
	return error_worst(err, later);
}
