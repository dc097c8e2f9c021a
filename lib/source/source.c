#include "source/source.h"

#include <inttypes.h>

#include "base/credentials.h"
#include "model/runs.h"
#include "stream/reader.h"

struct draining {
	const char *name;
	const struct source_options *opts;
	struct sink sink;
	bool wanted, is_command; /* the current run */
	bool has_run_id, has_results;
	struct buf run_name, command;
	struct quota quota;
	const struct store_tag *tag; /* of the last file */
	struct error *failure;	     /* of the first workload that failed */
};

/* Older streams, and other programs' files, have their commands as they were typed. */
static struct error *mask_command(struct draining *s, struct record *rec)
{
	buf_clear(&s->command);
	mask_credentials(&s->command, record_str(rec, F_CMD));
	if (str_eq(record_str(rec, F_NAME), record_str(rec, F_CMD)))
		record_set_str(rec, F_NAME, buf_str(&s->command));
	record_set_str(rec, F_CMD, buf_str(&s->command));
	return buf_error(&s->command);
}

static void begin_run(struct draining *s, const struct record *run)
{
	buf_clear(&s->run_name);
	buf_put_str(&s->run_name, record_str(run, F_NAME));
	s->is_command = str_is(record_str(run, F_SCOPE), "command");
	s->wanted = !s->opts->run_id || str_is(record_str(run, F_RUN_ID), s->opts->run_id);
	s->has_run_id |= s->wanted;
}

static struct error *failure_of(struct draining *s, const struct record *end)
{
	const char *name = buf_cstr(&s->run_name);

	if (record_has(end, F_REASON))
		return error_new("the run '%s' failed: %.*s", name,
				 STR_ARG(record_str(end, F_REASON)));

	/* That is a fine way to end a profile, but its times are not the command's. */
	if (s->is_command && str_is(record_str(end, F_STOPPED), "interrupt"))
		return error_new("the run '%s' was interrupted before its end", name);

	/* A workload that was stopped on purpose ends with a signal. */
	if (record_has(end, F_STOPPED))
		return NULL;
	if (record_u64(end, F_SIGNAL))
		return error_new("the run '%s' failed: killed by signal %" PRIu64, name,
				 record_u64(end, F_SIGNAL));
	if (record_i64(end, F_STATUS))
		return error_new("the run '%s' failed with status %" PRId64, name,
				 record_i64(end, F_STATUS));
	return NULL;
}

/* What the readers of result files ensure by themselves, typed text has to be checked for. */
static struct error *check_typed(struct record *rec)
{
	if (rec->type == REC_METRIC && (!record_has(rec, F_NAME) || !record_has(rec, F_AMOUNT)))
		return error_new("a metric needs a name and a value");
	if (rec->type != REC_TEST)
		return NULL;
	if (!record_has(rec, F_NAME) || !record_str(rec, F_OUTCOME).len)
		return error_new("a test needs a name and a status");
	record_set_str(rec, F_OUTCOME, outcome_name(record_str(rec, F_OUTCOME)));
	return NULL;
}

static struct error *pass_on(void *ctx, struct record *rec)
{
	struct draining *s = ctx;

	if (record_str(rec, F_CMD).len)
		TRY(mask_command(s, rec));
	if (rec->type == REC_RUN)
		begin_run(s, rec);
	if (!s->wanted)
		return NULL;
	if (rec->type == REC_END && !s->failure)
		s->failure = failure_of(s, rec);
	s->has_results |= rec->type != REC_PSTREAM && rec->type != REC_RUN && rec->type != REC_END;
	return sink_put(s->sink, rec);
}

static struct error *check_and_pass_on(void *ctx, struct record *rec)
{
	TRY(check_typed(rec));
	return pass_on(ctx, rec);
}

/* Whoever reads results keeps them, in arrays that double. */
static struct error *count_and_pass_on(void *ctx, struct record *rec)
{
	struct draining *s = ctx;
	size_t size = rec->type == REC_RUN ? sizeof(struct run) : sizeof(struct listed_test);

	TRY(quota_take(&s->quota,
		       2 * size + record_str(rec, F_NAME).len + record_str(rec, F_LOG).len));
	return pass_on(s, rec);
}

struct error *source_file_read(struct source_file *f)
{
	struct input *in = f->file.in;
	struct reader *reader;
	struct error *err;

	if (!in || f->file.format)
		return in ? result_read(&f->file) : NULL;
	f->file.in = NULL;
	TRY(reader_on(in, f->file.diag, &reader));
	reader_on_pause(reader, f->pause);
	if (!f->refuse_empty)
		reader_allow_empty(reader);
	err = reader_drain(reader, f->file.sink);
	reader_free(reader);
	return err;
}

static bool is_new_revision(const struct store_tag *last, const struct store_tag *tag)
{
	return tag && tag != last && tag->tested.commit &&
	       (!last || strcmp(last->tested.commit, tag->tested.commit) != 0);
}

static struct error *read_file(void *ctx, struct source_file *f)
{
	struct draining *s = ctx;
	const struct source_options *opts = s->opts;

	if (opts->on_revision && is_new_revision(s->tag, f->tag)) {
		s->quota.used = 0;
		TRY(opts->on_revision(opts->ctx, &f->tag->tested));
	}
	s->tag = f->tag;
	s->wanted = !opts->run_id;
	f->file.sink = (struct sink){ f->file.format ? count_and_pass_on : check_and_pass_on, s };
	f->file.skip_logs = opts->skip_logs;
	f->file.attach = opts->attach;
	f->pause = opts->pause;
	f->refuse_empty =
		opts->demand == SOURCE_ANY && !f->file.path; /* judge() sees to the rest */
	return opts->on_file ? opts->on_file(opts->ctx, f) : source_file_read(f);
}

/* Consumes @flaw, which is a cut, a failed workload or NULL. */
static struct error *tolerate(const struct draining *s, struct error *flaw)
{
	if (flaw && s->opts->demand == SOURCE_WHOLE) {
		flaw->kind = ERROR_TROUBLE;
		return error_remedy(flaw, "--partial takes what there is");
	}
	diag_error(s->opts->diag, flaw);
	return NULL;
}

static struct error *judge(struct draining *s, struct error *cut)
{
	struct error *failure = s->failure;

	s->failure = NULL;
	if (s->opts->demand == SOURCE_ANY) {
		error_free(failure);
		return cut;
	}
	cut = tolerate(s, cut);
	TRY(error_worst(cut, tolerate(s, error_at(failure, "%s", s->name))));
	if (s->opts->run_id && !s->has_run_id)
		return error_new("%s: no run has the id '%s'; presult report lists them", s->name,
				 s->opts->run_id);
	if (!s->has_results && !s->opts->allow_empty)
		return error_new("%s: no results; see why the tests or benchmarks left none",
				 s->name);
	return NULL;
}

struct error *source_drain(const struct source *source, const struct source_options *opts,
			   struct sink sink)
{
	struct draining s = { source->name, opts, sink, .quota = quota_of(3) };
	struct error *err = source_walk(source, opts->diag, read_file, &s);

	if (!err || error_is_cut(err))
		err = judge(&s, err);
	error_free(s.failure);
	buf_release(&s.run_name);
	buf_release(&s.command);
	return err;
}

struct error *source_read(const char *spec, const struct source_options *opts, struct sink sink)
{
	struct source s;
	struct error *err = source_open(&s, spec, opts->diag) ?: source_drain(&s, opts, sink);

	source_close(&s);
	return err;
}
