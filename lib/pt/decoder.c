#include "pt/decoder.h"

#include <inttypes.h>

#include "pt/merge.h"

/*
 * A stretch should be worth a thread's while, yet give few enough steps to stay
 * in the caches. Each track has one in hand, so with many they are shorter.
 */
#define STRETCH_SPARSE (32 * KIB)
#define STRETCH_DENSE (4 * KIB)
#define STRETCH_MIN (1 * KIB)
enum { TRACKS_FEW = 8, TRACKS_MAX = 16384 };

/* All that lasts for one run. */
struct traced_run {
	enum { TRACE_NONE, TRACE_INTEL_PT, TRACE_FOREIGN } trace;
	struct trace_setup setup;
	struct spill_file spill;
	struct backlog backlog;
	struct task_history *history;
	struct idmap track_by_id;
	VEC(struct track *) tracks;
	struct emitter emitter;
};

struct trace_decoder {
	struct decode_options opts;
	struct sink next;
	struct traced_run *run; /* or NULL */
	bool saw_trace;
};

struct trace_decoder *trace_decoder_new(const struct decode_options *opts, struct sink next)
{
	struct trace_decoder *d = malloc(sizeof(*d));

	if (d)
		*d = (struct trace_decoder){ .opts = *opts, .next = next };
	return d;
}

static void free_run(struct traced_run *r)
{
	if (!r)
		return;
	vec_for_each(track, &r->tracks) {
		track_release(*track);
		free(*track);
	}
	vec_release(&r->tracks);
	idmap_release(&r->track_by_id);
	emitter_release(&r->emitter);
	history_free(r->history);
	backlog_release(&r->backlog);
	spill_file_release(&r->spill);
	free(r);
}

void trace_decoder_free(struct trace_decoder *d)
{
	if (d)
		free_run(d->run);
	free(d);
}

static struct error *begin_run(struct trace_decoder *d)
{
	struct traced_run *r = d->run = calloc(1, sizeof(*r));

	if (!r)
		return error_nomem();
	r->emitter.opts = &d->opts;
	r->emitter.next = d->next;
	r->emitter.narrowing = (struct narrowing){ .tid = d->opts.tid, .range = d->opts.time };
	r->history = history_new(&r->spill);
	return r->history ? NULL : error_nomem();
}

static size_t stretch_size(const struct traced_run *r, const struct walk_rules *rules)
{
	size_t size = rules->wanted & STEP_BIT(STEP_CONDITIONAL) ? STRETCH_DENSE : STRETCH_SPARSE;

	return MAX(size * TRACKS_FEW / MAX(r->tracks.len, TRACKS_FEW), STRETCH_MIN);
}

static struct error *plan_track(struct plan *plan, struct track *t, const struct diag *diag)
{
	bool usable;

	TRY(track_finish(t));
	TRY(plan_add(plan, t, &usable));
	if (!usable && spill_len(&t->bytes))
		diag_say(diag, "the trace of %s %" PRId64 " has no PSB, so none of it can be read",
			 t->cpu == NO_ID ? "thread" : "CPU", t->cpu == NO_ID ? t->tid : t->cpu);
	return NULL;
}

static struct error *decode_tracks(struct traced_run *r, const struct decode_options *opts)
{
	struct walk_rules rules = {
		.graph = graph_new(opts->locator),
		.setup = &r->setup,
		.wanted = emitter_wants(opts->mode),
		.salvage = opts->salvage,
	};
	struct plan plan = { .spill = &r->spill, .setup = &r->setup, .history = r->history };
	struct error *err = rules.graph ? history_finish(r->history) : error_nomem();

	plan.progress = (struct progress){ .diag = opts->diag, .doing = "decoding" };
	plan.size = stretch_size(r, &rules);
	r->emitter.functions.graph = rules.graph;
	for (size_t i = 0; !err && i < r->tracks.len; i++)
		err = plan_track(&plan, r->tracks.items[i], opts->diag);
	if (!err)
		err = merge_run(&plan, &rules, &r->backlog, &r->emitter);
	plan_release(&plan);
	graph_free(rules.graph);
	return err;
}

static struct error *decode_run(struct traced_run *r, const struct decode_options *opts)
{
	struct sink emitter = emitter_sink(&r->emitter);

	if (r->tracks.len) {
		TRY(backlog_play(&r->backlog, &r->spill, 0, emitter));
		TRY(emitter_begin(&r->emitter));
		TRY(decode_tracks(r, opts));
	}
	TRY(backlog_play(&r->backlog, &r->spill, UINT64_MAX, emitter));
	return r->tracks.len ? emitter_end(&r->emitter) : NULL;
}

static struct error *finish_run(struct trace_decoder *d)
{
	struct error *err = d->run ? decode_run(d->run, &d->opts) : NULL;

	free_run(d->run);
	d->run = NULL;
	return err;
}

struct error *trace_decoder_finish(struct trace_decoder *d)
{
	if (d->opts.expects_trace && !d->saw_trace)
		diag_say(d->opts.diag,
			 "the stream has no Intel PT trace; pcapture --pt records one");
	return finish_run(d);
}

static int64_t id_of(const struct record *rec, enum field f)
{
	return record_has(rec, f) ? MAX(record_i64(rec, f), NO_ID) : NO_ID;
}

static struct error *take_aux(struct traced_run *r, const struct record *aux)
{
	int64_t cpu = r->setup.per_thread ? NO_ID : id_of(aux, F_CPU), tid = id_of(aux, F_TID);
	uint64_t key = cpu == NO_ID ? ~(uint64_t)tid : (uint64_t)cpu;
	struct track *t = idmap_get(&r->track_by_id, key);

	if (cpu == NO_ID && tid == NO_ID)
		return error_new("an aux record needs a %s",
				 r->setup.per_thread ? "tid" : "cpu or a tid");
	if (!t && r->tracks.len == TRACKS_MAX)
		return error_new("more traced CPUs or threads than the limit of %d", TRACKS_MAX);
	if (!t) {
		t = malloc(sizeof(*t));
		if (!t || !vec_push(&r->tracks, t)) {
			free(t);
			return error_nomem();
		}
		*t = (struct track){ .cpu = cpu, .pid = NO_ID, .tid = NO_ID };
		if (!idmap_put(&r->track_by_id, key, t))
			return error_nomem();
	}

	/* A report of loss names whoever was running; data names the owner of the buffer. */
	if (t->tid == NO_ID && (cpu == NO_ID || record_has(aux, F_DATA))) {
		t->pid = id_of(aux, F_PID);
		t->tid = tid;
	}
	return track_add(t, &r->spill, aux);
}

static struct error *take_auxinfo(struct traced_run *r, const struct record *info,
				  const struct diag *diag)
{
	struct str format = record_str(info, F_FORMAT);

	if (r->trace != TRACE_NONE)
		return NULL;
	if (!str_is(format, "intel_pt")) {
		diag_say(diag, "cannot decode a trace in the format '%.*s'; passing it on",
			 STR_ARG(format));
		r->trace = TRACE_FOREIGN;
		return NULL;
	}
	TRY(trace_setup_parse(&r->setup, info));
	r->trace = TRACE_INTEL_PT;
	r->emitter.setup = &r->setup;
	history_start(r->history);
	return NULL;
}

static struct error *put(void *ctx, struct record *rec)
{
	struct trace_decoder *d = ctx;
	struct traced_run *r;

	if (rec->type == REC_RUN || rec->type == REC_END) {
		TRY(finish_run(d));
		return sink_put(d->next, rec);
	}
	if (!d->run)
		TRY(begin_run(d));
	r = d->run;

	d->saw_trace |= rec->type == REC_AUXINFO;
	if (rec->type == REC_AUXINFO)
		TRY(take_auxinfo(r, rec, d->opts.diag));
	if (rec->type == REC_AUX && r->trace == TRACE_NONE)
		return error_new("an aux record comes before its auxinfo, and cannot be decoded");
	if (rec->type == REC_AUX && r->trace == TRACE_INTEL_PT)
		return take_aux(r, rec);
	TRY(history_apply(r->history, rec));
	narrowing_foresee(&r->emitter.narrowing, rec);
	if (r->trace == TRACE_INTEL_PT)
		return backlog_add(&r->backlog, &r->spill, rec);
	return sink_put(emitter_sink(&r->emitter), rec);
}

struct sink trace_decoder_sink(struct trace_decoder *d)
{
	return (struct sink){ put, d };
}
