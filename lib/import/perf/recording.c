#include "import/perf/recording.h"

#include <errno.h>
#include <inttypes.h>

/* How long the run's definition may wait for its name. */
enum { NAMELESS_ROUNDS_MAX = 3 };

struct error *recording_init(struct recording *r, const char *name, const struct diag *diag,
			     struct sink sink)
{
	*r = (struct recording){ .name = name, .diag = diag, .sink = sink };
	perf_run_init(&r->run);
	r->deferred.decoder = r->attrs.decoder = r->decoder = abi_decoder_new();
	r->order = order_new(r->decoder);
	return r->decoder && r->order ? NULL : error_nomem();
}

void recording_release(struct recording *r)
{
	order_free(r->order);
	abi_decoder_free(r->decoder);
	attrs_release(&r->attrs);
	build_ids_release(&r->build_ids);
	bpf_sections_release(&r->bpf);
	counts_release(&r->counts);
	deferred_release(&r->deferred);
	arena_release(&r->arena);
	error_free(r->flaw);
}

void recording_flaw(struct recording *r, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (!r->flaw)
		r->flaw = error_vof(ERROR_CUT, fmt, args);
	va_end(args);
}

static struct error *read_build_ids(struct build_ids *ids, struct cursor *c)
{
	while (cursor_left(c))
		TRY(build_ids_read(ids, c));
	return NULL;
}

struct error *recording_read_feature(struct recording *r, uint64_t feature, struct cursor *c)
{
	if (!cursor_left(c)) /* perf had nothing to say */
		return NULL;
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return attrs_read_formats(&r->attrs, c);
	case FEATURE_EVENT_DESC:
		return attrs_read_names(&r->attrs, c);
	case FEATURE_PMU_MAPPINGS:
		return attrs_read_pmus(&r->attrs, c);
	case FEATURE_GROUP_DESC:
		return attrs_read_groups(&r->attrs, c);
	case FEATURE_BUILD_ID:
		return read_build_ids(&r->build_ids, c);
	case FEATURE_BPF_PROG_INFO:
		return bpf_sections_read_programs(&r->bpf, c);
	case FEATURE_BPF_BTF:
		return bpf_sections_read_btfs(&r->bpf, c);
	default:
		return perf_run_read_feature(&r->run, &r->arena, feature, c);
	}
}

static const struct perf_event_attr *first_attr(const struct recording *r)
{
	return r->attrs.entries.len ? &r->attrs.entries.items[0]->event.attr : NULL;
}

struct error *recording_announce(struct recording *r)
{
	if (!r->run_announced) {
		struct record run;

		r->run_announced = true;
		if (first_attr(r))
			perf_run_complete(&r->run, first_attr(r), r->attrs.any_on_exec);
		run = r->run.record; /* the sink may change it */
		TRY(sink_put(r->sink, &run));
	}
	TRY(attrs_announce(&r->attrs, r->diag, r->sink));
	if (!r->auxinfo_waits)
		return NULL;
	r->auxinfo_waits = false;
	record_copy_field(&r->auxinfo, &r->run.record, F_CPUID);
	return sink_put(r->sink, &r->auxinfo);
}

/* At its end perf writes each event's total loss, without a time, whatever was reported before. */
static struct error *put_lost(struct recording *r, struct record *rec)
{
	if (!record_has(rec, F_TIME) && str_is(record_str(rec, F_REASON), "pmu")) {
		r->lost_by_perf += record_u64(rec, F_COUNT);
		return NULL;
	}
	r->lost += record_u64(rec, F_COUNT);
	return sink_put(r->sink, rec);
}

static bool is_of_idle_task(const struct record *rec)
{
	return record_has(rec, F_TID) && !record_i64(rec, F_TID);
}

/* It is not in /proc, so perf writes no name for it. */
static struct error *name_idle_task(struct recording *r)
{
	struct record comm;

	r->idle_named = true;
	record_init(&comm, REC_COMM);
	record_set_i64(&comm, F_PID, 0);
	record_set_i64(&comm, F_TID, 0);
	record_set_text(&comm, F_NAME, "swapper");
	return sink_put(r->sink, &comm);
}

/* Adds to the decoder's records what perf.data keeps elsewhere. */
static struct error *put_decoded(void *ctx, struct record *rec)
{
	struct recording *r = ctx;

	switch (rec->type) {
	case REC_MAP:
		return perf_map_complete(&r->build_ids, rec) ? sink_put(r->sink, rec) : NULL;
	case REC_BPFPROG:
		return bpf_sections_put_program(&r->bpf, rec, r->sink);
	case REC_LOST:
		return put_lost(r, rec);
	case REC_SAMPLE:
	case REC_SWITCH:
		if (unlikely(is_of_idle_task(rec)) && !r->idle_named)
			TRY(name_idle_task(r));
		return sink_put(r->sink, rec);
	default:
		return sink_put(r->sink, rec);
	}
}

static struct error *decode(struct recording *r, struct str raw, struct str chain)
{
	struct error *err =
		abi_decode_joined(r->decoder, raw, chain, (struct sink){ put_decoded, r });

	if (likely(!err) || err->errnum != EBADMSG)
		return err;
	error_free(err);
	r->malformed++;
	return NULL;
}

static struct error *put_held(struct recording *r, bool ended)
{
	struct str raw, chain;

	while (deferred_next(&r->deferred, ended, &raw, &chain))
		TRY(decode(r, raw, chain));
	return NULL;
}

static struct error *put_raw(void *ctx, struct str raw)
{
	struct recording *r = ctx;

	if (likely(!r->attrs.any_deferred))
		return decode(r, raw, STR(""));
	TRY(deferred_add(&r->deferred, raw));
	return put_held(r, false);
}

struct error *recording_add(struct recording *r, struct str raw, const struct str *file)
{
	const struct perf_event_attr *attr = first_attr(r);

	perf_workload_notice(&r->run.workload, raw);

	/* Where only samples have times, sorting would part them from their maps. */
	if (unlikely(attr && !attr->sample_id_all)) {
		TRY(recording_announce(r));
		return put_raw(r, raw);
	}
	return file ? order_add_mapped(r->order, raw, file) : order_add_copy(r->order, raw);
}

struct error *recording_end_round(struct recording *r)
{
	if (r->rounds++ < NAMELESS_ROUNDS_MAX &&
	    perf_run_awaits_name(&r->run, r->attrs.any_on_exec))
		return NULL;
	TRY(recording_announce(r));
	return order_end_round(r->order, (struct raw_sink){ put_raw, r });
}

static struct error *put_unreported_loss(struct recording *r)
{
	struct record rec;

	if (r->lost_by_perf <= r->lost)
		return NULL;
	record_init(&rec, REC_LOST);
	record_set_u64(&rec, F_COUNT, r->lost_by_perf - r->lost);
	record_set_text(&rec, F_REASON, "ring");
	return put_lost(r, &rec);
}

static struct error *put_end(struct recording *r, const struct abi_totals *totals)
{
	struct record rec;

	record_init(&rec, REC_END);
	record_set_u64(&rec, F_LOST, r->lost);
	if (totals->throttled)
		record_set_u64(&rec, F_THROTTLED, totals->throttled);
	return sink_put(r->sink, &rec);
}

/* The exit may be among lost records; but a perf that can read their total then ends with it. */
static bool was_killed(const struct recording *r)
{
	const struct perf_event_attr *attr = first_attr(r);

	if (!r->piped || !attr || !perf_run_lacks_exit(&r->run, r->attrs.any_on_exec))
		return false;
	return !r->lost_by_perf && (!r->lost || attr->read_format & PERF_FORMAT_LOST);
}

struct error *recording_finish(struct recording *r)
{
	const struct abi_totals *totals = abi_totals(r->decoder);

	TRY(recording_announce(r));
	TRY(order_drain(r->order, (struct raw_sink){ put_raw, r }));
	TRY(put_held(r, true));
	TRY(put_unreported_loss(r));
	TRY(counts_put(&r->counts, &r->attrs, r->sink));

	if (!first_attr(r))
		recording_flaw(r, "cut short before its first event");
	if (was_killed(r))
		recording_flaw(r,
			       "unfinished: perf was killed or stopped before its command exited");
	if (r->malformed)
		recording_flaw(r, "damaged records were left out (%" PRIu64 ")", r->malformed);
	if (totals->strays)
		recording_flaw(r, "samples of unlisted events were left out (%" PRIu64 ")",
			       totals->strays);
	if (!r->flaw)
		return put_end(r, totals);
	return error_of(ERROR_CUT, "%s: %s; recovered every whole record (samples: %" PRIu64 ")",
			r->name, r->flaw->message, totals->samples);
}
