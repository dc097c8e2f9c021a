#include "capture/describe.h"

#include <sys/utsname.h>

#include "base/credentials.h"
#include "capture/metric-values.h"
#include "capture/uncounted.h"
#include "capture/walltime.h"
#include "events/cpuid.h"

/* Its ptr is NULL when memory runs out. */
static struct str keep_masked(struct arena *arena, struct str text)
{
	struct buf masked = { 0 };

	mask_credentials(&masked, text);
	text = masked.failed ? (struct str){ 0 } : arena_str(arena, buf_str(&masked));
	buf_release(&masked);
	return text;
}

static struct error *add_setting(struct record *run, const char *setting, struct arena *arena)
{
	struct str value = str_from(setting), name, key;

	str_split(&value, '=', &name);
	key = str_from(arena_printf(arena, "config.%.*s", STR_ARG(name)));
	value = keep_masked(arena, value);
	if (!key.len || !value.ptr)
		return error_nomem();
	for (size_t i = 0; i < run->nextras; i++) {
		if (str_eq(run->extras[i].key, key)) {
			run->extras[i] = (struct extra){ .key = key, .value = value };
			return NULL;
		}
	}
	return record_add_extra(run, arena, key, value);
}

static struct error *add_settings(struct record *run, const strvec *settings, struct arena *arena)
{
	vec_for_each(setting, settings)
		TRY(add_setting(run, *setting, arena));
	return NULL;
}

struct error *describe_label(struct record *run, const struct capture_options *opts,
			     struct arena *arena)
{
	record_set_text(run, F_NAME, opts->name);
	return add_settings(run, &opts->settings, arena);
}

/* Both roles go by the target's name, so that they pair. */
static struct str default_name(const struct session *s, struct buf *comm)
{
	const struct capture_options *opts = s->opts;

	if (watches_command(opts))
		return str_basename(str_from(opts->command[0]));
	if (s->scope.pids.len && proc_read(s->scope.pids.items[0], "comm", comm))
		return str_trim(buf_str(comm));
	if (opts->cgroup)
		return str_from(opts->cgroup);
	return opts->pids.len ? STR("pid") : STR("system");
}

static void set_machine(struct record *rec, struct utsname *names, char cpuid[CPUID_MAX])
{
	if (!uname(names)) {
		record_set_text(rec, F_HOST, names->nodename);
		record_set_text(rec, F_ARCH, names->machine);
		record_set_text(rec, F_KERNEL, names->release);
	}
	if (cpuid_of_host(cpuid))
		record_set_text(rec, F_CPUID, cpuid);
}

static void set_repetition(struct record *rec, const struct session *s,
			   const struct run_status *run)
{
	record_set_u64(rec, F_REP, run->rep);
	record_set_text(rec, F_ROLE, run->role);
	record_set_text(rec, F_BATCH, s->batch);
	record_set_u64(rec, F_STARTED, clock_wall());
	if (repeats_until_decided(s->opts))
		record_set_real(rec, F_UNTIL, capture_threshold(s->opts));
}

/* Completes @rec, which has its name, and writes it. */
static struct error *put_run(const struct session *s, const struct run_status *run,
			     struct record *rec, struct arena *arena)
{
	char cpuid[CPUID_MAX];
	struct buf cmd = { 0 };
	struct utsname names;
	struct error *err;

	set_repetition(rec, s, run);
	set_machine(rec, &names, cpuid);
	TRY(add_settings(rec, &s->opts->settings, arena));
	if (run->settings)
		TRY(add_settings(rec, run->settings, arena));
	if (run->argv) {
		mask_arguments(&cmd, run->argv);
		record_set_str(rec, F_CMD, buf_str(&cmd));
	}
	err = buf_error(&cmd) ?: writer_put(s->writer, rec);
	buf_release(&cmd);
	return err;
}

struct error *describe_run(const struct session *s, struct run_status *run)
{
	struct arena arena = { 0 };
	struct buf comm = { 0 };
	struct record rec;
	struct error *err;

	if (run->announced)
		return NULL;
	run->announced = true;
	record_init(&rec, REC_RUN);
	record_set_str(&rec, F_NAME, default_name(s, &comm));
	record_set_text(&rec, F_NAME, s->opts->name);
	record_set_text(&rec, F_CLOCK, s->perf_clock ? "perf" : "monotonic");
	record_set_text(&rec, F_BOOT, *s->boot ? s->boot : NULL);
	record_set_text(&rec, F_SCOPE, s->scope.kind);
	err = put_run(s, run, &rec, &arena);
	arena_release(&arena);
	buf_release(&comm);
	return err;
}

struct error *describe_reported_run(const struct session *s, const struct run_status *run,
				    const struct record *found)
{
	struct arena arena = { 0 };
	struct error *err = NULL;
	struct record rec;

	record_init(&rec, REC_RUN);
	record_copy_field(&rec, found, F_NAME);
	record_copy_field(&rec, found, F_SOURCE);
	for (size_t i = 0; !err && i < found->nextras; i++)
		err = record_add_extra(&rec, &arena, found->extras[i].key, found->extras[i].value);
	if (!err)
		err = put_run(s, run, &rec, &arena);
	arena_release(&arena);
	return err;
}

/* The user hears of the events that were asked for, and of the defaults that work. */
static bool is_reported(const struct probe *p)
{
	if (p->role == PROBE_SWITCHES)
		return p->decoded && probe_is_sampled(p);
	return p->role == PROBE_EVENT && (p->decoded || (p->refusal && !p->optional));
}

static const char *unit_of(const struct probe *p)
{
	return probe_is_clock(p) ? "ns" : p->event.unit;
}

static struct error *put_event(const struct session *s, const struct probe *p)
{
	struct event event = p->event;
	struct buf modifiers = { 0 };
	struct record rec;
	struct error *err;

	event.attr = p->attr;
	event.unit = unit_of(p);
	if (p->kernel_denied) {
		buf_printf(&modifiers, "u%s", event.modifiers ? event.modifiers : "");
		event.modifiers = buf_cstr(&modifiers);
	}
	event_to_record(&event, &rec);
	err = writer_put(s->writer, &rec);
	buf_release(&modifiers);
	return err;
}

struct error *describe_events(const struct session *s, const probevec *probes)
{
	vec_for_each(p, probes)
		if (is_reported(p))
			TRY(put_event(s, p));
	return NULL;
}

static struct error *put_count(const struct session *s, const struct probe *p, bool was_enabled)
{
	const char *reason = uncounted_reason(p, was_enabled);
	struct record rec;

	record_init(&rec, REC_COUNT);
	record_set_text(&rec, F_EVENT, p->event.name);
	record_set_text(&rec, F_REASON, reason);
	if (!reason)
		record_set_u64(&rec, F_VALUE, p->value);

	/* The unit of an event with a scale is not that of its value. */
	if (p->event.scale == 0 || probe_is_clock(p))
		record_set_text(&rec, F_UNIT, unit_of(p));
	record_set_u64(&rec, F_ENABLED, p->enabled);
	record_set_u64(&rec, F_RUNNING, p->running);
	record_set_text(&rec, F_PMU, p->on_core_type ? p->event.pmu : NULL);
	return writer_put(s->writer, &rec);
}

struct error *describe_counts(const struct session *s, const probevec *probes, bool was_enabled)
{
	vec_for_each(p, probes)
		if (p->role == PROBE_EVENT && is_reported(p))
			TRY(put_count(s, p, was_enabled));
	return metric_values_put(&s->choice.metrics, probes, was_enabled, writer_sink(s->writer));
}

static struct error *put_usage(const struct session *s, const char *name, uint64_t value,
			       const char *unit)
{
	struct record rec;

	record_init(&rec, REC_COUNT);
	record_set_text(&rec, F_EVENT, name);
	record_set_u64(&rec, F_VALUE, value);
	record_set_text(&rec, F_UNIT, unit);
	return writer_put(s->writer, &rec);
}

struct error *describe_usage(const struct session *s, const struct workload_exit *outcome)
{
	TRY(put_usage(s, "wall-time", outcome->wall, "ns"));
	TRY(put_usage(s, "user-time", outcome->user, "ns"));
	TRY(put_usage(s, "system-time", outcome->system, "ns"));
	return put_usage(s, "max-rss", outcome->max_rss_bytes, "bytes");
}

struct error *describe_end(const struct session *s, const struct run_status *run,
			   const char *reason)
{
	struct record rec;

	record_init(&rec, REC_END);
	if (run->time)
		record_set_u64(&rec, F_TIME, run->time);
	if (run->outcome.signal)
		record_set_u64(&rec, F_SIGNAL, (uint64_t)run->outcome.signal);
	else
		record_set_i64(&rec, F_STATUS, run->outcome.status);
	record_set_u64(&rec, F_LOST, run->lost);
	record_set_text(&rec, F_STOPPED, run->stopped);
	if (run->declined)
		record_set_u64(&rec, F_DECLINED, run->declined);
	if (run->throttled)
		record_set_u64(&rec, F_THROTTLED, run->throttled);
	if (run->accepted)
		record_set_i64(&rec, F_ACCEPTED, run->accepted);
	if (run->outcome.wall && !s->opts->simulate)
		record_set_u64(&rec, F_QUEUED, run->outcome.queued);
	record_set_text(&rec, F_REASON, reason);
	return writer_put(s->writer, &rec);
}
