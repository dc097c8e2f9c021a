#include "source/staging.h"

#include <inttypes.h>

#include "formats/emit.h"
#include "stream/text.h"

/* Finds the parcel of @run, and writes into @run what it tested. */
static struct error *staged_for(struct staging *in, struct record *run,
				struct staged_revision **staged)
{
	struct arena *arena = &in->revisions.arena;
	struct revision tested = { .count = record_u64(run, F_COMMITS) };
	const char *key;

	if (record_str(run, F_BRANCH).len)
		tested.branch = arena_str(arena, record_str(run, F_BRANCH)).ptr;
	if (record_str(run, F_COMMIT).len)
		tested.commit = arena_str(arena, record_str(run, F_COMMIT)).ptr;
	TRY(tested_settle(&in->tested, &tested, in->diag));
	key = tag_name(arena, &tested, 0);
	*staged = key ? strmap_value(&in->revisions, str_from(key), sizeof(**staged)) : NULL;
	if (!*staged)
		return error_nomem();
	(*staged)->tested = tested;
	record_set_text(run, F_BRANCH, tested.branch);
	record_set_text(run, F_COMMIT, tested.commit);
	record_set_u64(run, F_COMMITS, tested.count);
	return NULL;
}

/* What a reader would refuse must not get into a store. */
static struct error *append(struct stored_run *to, const struct record *rec)
{
	size_t before = to->text.len;

	TRY(text_encode(&to->text, rec));
	if (to->text.len - before <= RECORD_MAX)
		return NULL;
	return error_new(
		"the %.*s '%.*s' is larger than the limit of %zu MiB for a record; shorten its log",
		STR_ARG(rec->type_name), STR_ARG(record_str(rec, F_NAME)), RECORD_MAX / MIB);
}

/* So that a cut run is still refused by whoever reads the store without --partial. */
static struct error *close_run(struct staging *in)
{
	struct stored_run *open = in->open;
	struct record end;

	if (!open)
		return NULL;
	in->open = NULL;
	record_init(&end, REC_END);
	if (!in->implied)
		record_set_text(&end, F_REASON, "cut short");
	return append(open, &end);
}

static struct error *open_run(struct staging *in, struct record *run, bool implied)
{
	struct staged_revision *staged;

	TRY(close_run(in));
	TRY(staged_for(in, run, &staged));
	in->implied = implied;
	in->open = vec_add(&staged->others);
	if (in->open)
		in->open->run = record_dup(run);
	return in->open && in->open->run ? append(in->open, run) : error_nomem();
}

/* Stack memory may hold secrets, and stores get pushed. */
static void drop_stack_memory(struct staging *in, struct record *sample)
{
	in->stacks_dropped += record_has(sample, F_USTACK);
	record_unset(sample, F_USTACK);
	record_unset(sample, F_REGS);
	record_unset(sample, F_REGMASK);
}

static struct error *take_record(void *ctx, struct record *rec)
{
	struct staging *in = ctx;

	if (in->in_oeqa || rec->type == REC_PSTREAM)
		return NULL;
	if (rec->type == REC_RUN)
		return open_run(in, rec, false);
	if (!in->open) {
		struct record run;

		record_init(&run, REC_RUN);
		TRY(open_run(in, &run, true));
	}
	if (rec->type == REC_SAMPLE)
		drop_stack_memory(in, rec);
	TRY(append(in->open, rec));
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
		if (str_is_nocase(part, ".git") || str_is_nocase(part, "git~1"))
			return true;
	return false;
}

static struct error *take_extra(struct staging *in, const struct source_file *f)
{
	struct str path = str_from(f->file.path);
	struct buf *content = NULL;

	if (!is_reserved(path))
		TRY(file_set_add(&in->extra, path, &content));
	if (content)
		return f->file.read_sibling(&f->file, str_basename(path).ptr, content);
	if (!f->format)
		diag_say(in->diag, "%s: left out, as its name is taken", f->file.path);
	return NULL;
}

static struct error *preview(void *ctx, struct source_file *f)
{
	struct staging *in = ctx;

	TRY(close_run(in));
	in->in_oeqa = f->format == RESULT_OEQA;
	if (in->in_oeqa)
		return oeqa_set_preview(&in->oeqa, f);
	return in->all_files && f->file.path ? take_extra(in, f) : NULL;
}

static struct error *sort_oeqa(struct staging *in)
{
	vec_for_each(run, &in->oeqa.runs) {
		const struct json *layers = json_get(json_get(*run, "configuration"), "LAYERS");
		struct staged_revision *staged;
		struct record rec;

		record_init(&rec, REC_RUN);
		imported_run_set_revision(&rec, json_get(layers, "meta"));
		TRY(error_at(staged_for(in, &rec, &staged), "the run '%s'", (*run)->key.ptr));
		if (!vec_push(&staged->oeqa, *run))
			return error_nomem();
	}
	in->oeqa.runs.len = 0;
	return NULL;
}

struct error *staging_read(struct staging *in, const char *spec)
{
	const struct source_options opts = {
		.diag = in->diag,
		.demand = in->demand,
		.allow_empty = in->allow_empty,
		.preview = preview,
		.preview_ctx = in,
	};

	in->oeqa.gather_logs = true;
	in->stacks_dropped = 0;
	TRY(source_read(spec, &opts, (struct sink){ take_record, in }));
	TRY(close_run(in));
	if (in->stacks_dropped)
		diag_say(in->diag,
			 "%" PRIu64
			 " samples are stored without their stacks, since stack memory is "
			 "never stored; pipe a capture through pbuildid first",
			 in->stacks_dropped);
	return sort_oeqa(in);
}

static void staged_release(struct staged_revision *staged)
{
	vec_for_each(other, &staged->others) {
		free(other->run);
		buf_release(&other->text);
	}
	vec_release(&staged->others);
	vec_release(&staged->oeqa);
}

void staging_release(struct staging *in)
{
	for (size_t i = 0; i < strmap_len(&in->revisions); i++)
		if (strmap_at(&in->revisions, i)->ptr)
			staged_release(strmap_at(&in->revisions, i)->ptr);
	strmap_release(&in->revisions);
	file_set_release(&in->extra);
	oeqa_set_release(&in->oeqa);
	tested_release(&in->tested);
}
