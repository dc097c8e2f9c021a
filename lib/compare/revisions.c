#include "compare/revisions.h"

struct summarizer {
	const struct selection *selection;
	struct history *history;
	struct history_revision revision; /* the current one; its commit is NULL before the first */
	struct measured measured;
	bool in_base;
};

static struct error *close_revision(struct summarizer *s)
{
	struct error *err = measured_finish(&s->measured);

	if (!err && s->revision.commit.ptr)
		err = history_add(s->history, s->revision, &s->measured);
	measured_release(&s->measured);
	s->measured = (struct measured){ .selection = s->selection,
					 .test_filter.keep_all = true,
					 .metrics.merge_roles = true };
	return err;
}

static struct error *open_revision(void *summarizer, const struct revision *tested)
{
	struct summarizer *s = summarizer;

	TRY(close_revision(s));
	s->revision = (struct history_revision){ .commit = str_from(tested->commit) };
	s->in_base = false;
	return NULL;
}

static struct error *summarize_record(void *summarizer, struct record *rec)
{
	struct summarizer *s = summarizer;

	if (rec->type == REC_RUN)
		s->in_base = role_of(rec) == ROLE_BASE;
	if (rec->type == REC_SAMPLE)
		s->revision.has_samples = true;
	if (rec->type == REC_SAMPLE || (s->in_base && rec->type != REC_PSTREAM))
		return NULL;
	return measured_put(&s->measured, rec);
}

/* What was stored with --partial is no reason to refuse a history. Only whole runs count in it. */
static struct error *unless_cut(struct error *err)
{
	if (!error_is_cut(err))
		return err;
	error_free(err);
	return NULL;
}

struct error *revisions_summarize(const struct stored_revisions *r, struct history *h)
{
	struct summarizer s = { r->selection, h, .measured.selection = r->selection };
	const struct source_options opts = { .skip_logs = true,
					     .on_revision = open_revision,
					     .ctx = &s };
	struct error *err =
		unless_cut(source_drain(r->source, &opts, (struct sink){ summarize_record, &s }));

	if (!err)
		err = close_revision(&s);
	measured_release(&s.measured);
	return err;
}

struct error *revisions_before(void *base, size_t count, struct history *h)
{
	const struct stored_revisions *of = base;
	struct source earlier = { 0 };
	struct error *err = source_open_earlier(&earlier, of->source, count);

	if (!err && earlier.tags.len)
		err = revisions_summarize(&(struct stored_revisions){ &earlier, of->selection }, h);
	source_close(&earlier);
	return err;
}

static bool is_among(const struct store_tag *tag, const struct history *h, size_t first,
		     size_t last)
{
	for (size_t i = first; i <= last; i++)
		if (str_is(h->revisions.items[i].commit, tag->tested.commit))
			return true;
	return false;
}

struct error *revisions_read(const struct stored_revisions *r, const struct history *h,
			     size_t first, size_t last, struct roles *roles)
{
	struct source part = { r->source->name, .store = r->source->store };
	struct error *err = NULL;

	vec_for_each(tag, &r->source->tags)
		if (!err && is_among(tag, h, first, last) && !vec_push(&part.tags, *tag))
			err = error_nomem();
	if (!err)
		err = unless_cut(roles_drain(roles, &part, (struct source_options){ 0 }));
	source_close(&part);
	return err ? err : roles_finish(roles);
}
