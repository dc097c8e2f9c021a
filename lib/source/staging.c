#include "source/staging.h"

#include <inttypes.h>

#include "stream/text.h"

static struct error *staged_for(struct staging *in, const struct record *run,
				struct staged_revision **staged)
{
	struct strmap_entry *branch = strmap_intern(&in->names, record_str(run, F_BRANCH), NULL);
	struct strmap_entry *commit = strmap_intern(&in->names, record_str(run, F_COMMIT), NULL);
	struct revision tested = { .count = record_u64(run, F_COMMITS) };

	if (!branch || !commit)
		return error_nomem();
	tested.branch = branch->key.len ? branch->key.ptr : NULL;
	tested.commit = commit->key.len ? commit->key.ptr : NULL;
	TRY(tested_settle(&in->tested, &tested, in->diag));
	buf_clear(&in->scratch);
	buf_printf(&in->scratch, "%s %s %" PRIu64, tested.branch, tested.commit, tested.count);
	*staged = strmap_value(&in->revisions, buf_str(&in->scratch), sizeof(**staged));
	if (!*staged)
		return error_nomem();
	(*staged)->tested = tested;
	return buf_error(&in->scratch);
}

struct error *staging_add_document(struct staging *in, const struct record *run, void *document)
{
	struct staged_revision *staged;

	TRY(staged_for(in, run, &staged));
	return vec_push(&staged->documents, document) ? NULL : error_nomem();
}

/* What a reader would refuse must not get into a store. */
static struct error *append(struct staging *in, const struct record *rec)
{
	size_t before = in->text.len;

	TRY(text_encode(&in->text, rec));
	in->open->end = in->text.len;
	if (in->text.len - before <= RECORD_MAX)
		return quota_take(&in->quota, in->text.len - before);
	return error_new(
		"the %.*s '%.*s' is larger than the limit of %zu MiB for a record; shorten its log",
		STR_ARG(rec->type_name), STR_ARG(record_str(rec, F_NAME)), RECORD_MAX / MIB);
}

/* So that a cut run is still refused by whoever reads the store without --partial. */
static struct error *close_run(struct staging *in)
{
	struct error *err;
	struct record end;

	record_init(&end, REC_END);
	if (!in->implied)
		record_set_text(&end, F_REASON, "cut short");
	err = in->open ? append(in, &end) : NULL;
	in->open = NULL;
	return err;
}

static struct error *open_run(struct staging *in, struct record *run, bool implied)
{
	struct staged_revision *staged;

	TRY(close_run(in));
	TRY(staged_for(in, run, &staged));
	in->implied = implied;
	if (!strmap_intern(&staged->run_names, record_str(run, F_NAME), NULL) ||
	    !vec_push(&staged->runs, (struct staged_run){ .start = in->text.len }))
		return error_nomem();
	in->open = &vec_last(&staged->runs);
	return append(in, run);
}

static struct error *take_record(void *ctx, struct record *rec)
{
	struct staging *in = ctx;

	in->stacks_dropped += rec->type == REC_SAMPLE && record_has(rec, F_USTACK);
	TRY(scrubber_apply(&in->scrubber, rec, 0));
	if (in->in_native || rec->type == REC_PSTREAM)
		return NULL;
	if (rec->type == REC_RUN)
		return open_run(in, rec, false);
	if (!in->open) {
		struct record run;

		record_init(&run, REC_RUN);
		TRY(open_run(in, &run, true));
	}
	TRY(append(in, rec));
	if (rec->type == REC_END)
		in->open = NULL;
	return NULL;
}

/* Names that git or a store would take for their own. */
static bool is_reserved(struct str path)
{
	struct str part;

	if (str_is(path, LAYOUT_FILE) || is_stored_result(path))
		return true;
	while (str_split(&path, '/', &part))
		if (str_is_among(part, ".git git~1"))
			return true;
	return false;
}

static struct error *take_extra(struct staging *in, const struct source_file *f, bool was_read)
{
	struct str path = str_from(f->file.path);
	struct buf *content = NULL;

	if (f->file.has_secrets) {
		if (!was_read)
			diag_say(in->diag, "%s: left out, as it may hold a program's memory",
				 f->file.path);
		return NULL;
	}
	if (!is_reserved(path))
		TRY(file_set_add(&in->extra, path, &content));
	if (content) {
		TRY(f->file.read_sibling(&f->file, str_basename(path).ptr, content));
		return error_at(quota_take(&in->quota, content->len), "%s", f->full_path.ptr);
	}
	if (!was_read)
		diag_say(in->diag, "%s: left out, as its name is taken", f->file.path);
	return NULL;
}

static struct error *take_file(void *ctx, struct source_file *f)
{
	struct staging *in = ctx;
	bool has_results = f->file.in;
	struct error *err;

	TRY(close_run(in));
	in->in_native = f->file.format && !strcmp(f->file.format->name, in->native.name);
	if (in->in_native)
		return in->native.read(in->native.ctx, f, in);
	err = source_file_read(f);
	if (error_is_fatal(err) || !in->all_files || !f->file.path)
		return err;
	return error_worst(err, take_extra(in, f, has_results));
}

struct error *staging_read(struct staging *in, const char *spec)
{
	const struct source_options opts = {
		.diag = in->diag,
		.demand = in->demand,
		.allow_empty = in->allow_empty,
		.on_file = take_file,
		.ctx = in,
	};

	in->quota.limit = quota_of(2).limit;
	in->stacks_dropped = 0;
	TRY(source_read(spec, &opts, (struct sink){ take_record, in }));
	if (in->stacks_dropped)
		diag_say(in->diag,
			 "%" PRIu64
			 " samples are stored without their stacks, since stack memory is "
			 "never stored; pipe a capture through pbuildid first",
			 in->stacks_dropped);
	return close_run(in);
}

/* A run waits as text, which is far smaller than a record. Only now is its revision certain. */
static struct error *place_run(struct staging *in, const struct staged_revision *staged,
			       struct str text, const struct layout *layout, struct file_set *files)
{
	const struct revision *tested = &staged->tested;
	struct buf *content, *path = &in->scratch;
	struct record run;
	struct str line;

	str_split(&text, '\n', &line);
	arena_clear(&in->decoded);
	TRY(text_decode((char *)line.ptr, line.len, &in->decoded, &run));
	record_set_text(&run, F_BRANCH, tested->branch);
	record_set_text(&run, F_COMMIT, tested->commit);
	record_set_u64(&run, F_COMMITS, tested->count);

	buf_clear(path);
	layout_place_run(layout, &run, strmap_len(&staged->run_names), path);
	buf_puts(path, STREAM_FILE);
	content = strmap_value(&files->by_path, buf_str(path), sizeof(*content));
	if (!content || path->failed)
		return error_nomem();
	if (!content->len)
		buf_printf(content, "pstream\tversion=%d\n", STREAM_VERSION);
	TRY(text_encode(content, &run));
	buf_put_str(content, text);
	return NULL;
}

static struct error *place_extra(struct staging *in, struct str path, struct str text,
				 struct file_set *files)
{
	struct buf *content;

	TRY(file_set_add(files, path, &content));
	if (content)
		buf_put_str(content, text);
	else if (!str_eq(buf_str(strmap_find(&files->by_path, path)->ptr), text))
		diag_say(in->diag, "%s: left out, as its name is taken", path.ptr);
	return NULL;
}

struct error *staging_lay_out(struct staging *in, struct staged_revision *staged,
			      const struct layout *layout, struct file_set *files)
{
	const struct strmap *extra = &in->extra.by_path;

	if (!buf_reserve(&in->text, INPUT_SLACK))
		return error_nomem();
	TRY(in->native.lay_out(in->native.ctx, &staged->documents, layout, files));
	vec_for_each(run, &staged->runs)
		TRY(place_run(in, staged,
			      str_span(in->text.data + run->start, in->text.data + run->end),
			      layout, files));
	for (size_t i = 0; i < strmap_len(extra); i++)
		TRY(place_extra(in, strmap_at(extra, i)->key, buf_str(strmap_at(extra, i)->ptr),
				files));
	return NULL;
}

void staging_release(struct staging *in)
{
	for (size_t i = 0; i < strmap_len(&in->revisions); i++) {
		struct staged_revision *staged = strmap_at(&in->revisions, i)->ptr;

		if (staged) {
			vec_release(&staged->runs);
			strmap_release(&staged->run_names);
			vec_release(&staged->documents);
		}
	}
	strmap_release(&in->revisions);
	strmap_release(&in->names);
	scrubber_release(&in->scrubber);
	file_set_release(&in->extra);
	buf_release(&in->text);
	buf_release(&in->scratch);
	arena_release(&in->decoded);
	tested_release(&in->tested);
}
