#include "source/source.h"

#include <inttypes.h>

#include "model/outcome.h"
#include "stream/reader.h"

struct source {
	const char *name;
	const struct source_options *opts;
	struct sink sink;
	bool wanted, is_command; /* the current run */
	bool has_run_id, has_results;
	struct buf run_name;
	struct error *failure; /* of the first workload that failed */
};

static void begin_run(struct source *s, const struct record *run)
{
	buf_clear(&s->run_name);
	buf_put_str(&s->run_name, record_str(run, F_NAME));
	s->is_command = str_is(record_str(run, F_SCOPE), "command");
	s->wanted = !s->opts->run_id || str_is(record_str(run, F_RUN_ID), s->opts->run_id);
	s->has_run_id |= s->wanted;
}

static struct error *failure_of(struct source *s, const struct record *end)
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
	struct source *s = ctx;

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

static struct error *read_stream(struct source *s, struct source_file *f)
{
	struct input *in = f->file.in;
	struct reader *reader;
	struct error *err;

	f->file.in = NULL;
	TRY(reader_on(in, s->opts->diag, &reader));
	reader_on_pause(reader, s->opts->pause);
	err = reader_drain(reader, (struct sink){ check_and_pass_on, s });
	reader_free(reader);
	return err;
}

static struct error *read_file(void *ctx, struct source_file *f)
{
	struct source *s = ctx;

	if (s->opts->preview)
		TRY(s->opts->preview(s->opts->preview_ctx, f));
	if (!f->format)
		return NULL;
	s->wanted = !s->opts->run_id;
	f->file.sink = (struct sink){ pass_on, s };
	f->file.skip_logs = s->opts->skip_logs;
	f->file.attach = s->opts->attach;
	return f->format == RESULT_STREAM ? read_stream(s, f) : result_read(&f->file, f->format);
}

/* Consumes @flaw, which is a cut, a failed workload or NULL. */
static struct error *tolerate(const struct source *s, struct error *flaw)
{
	if (flaw && s->opts->demand == SOURCE_WHOLE) {
		flaw->kind = ERROR_TROUBLE;
		return error_remedy(flaw, "--partial takes what there is");
	}
	diag_error(s->opts->diag, flaw);
	return NULL;
}

static struct error *judge(struct source *s, struct error *cut)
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

struct error *source_read(const char *spec, const struct source_options *opts, struct sink sink)
{
	struct source s = { .name = strcmp(spec, "-") ? spec : "standard input",
			    .opts = opts,
			    .sink = sink };
	struct error *err = source_walk(spec, opts->diag, read_file, &s);

	if (!err || error_is_cut(err))
		err = judge(&s, err);
	error_free(s.failure);
	buf_release(&s.run_name);
	return err;
}
