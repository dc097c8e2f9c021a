#include "capture/collector.h"

#include <errno.h>

#include "base/clock.h"
#include "capture/bpf/addon.h"
#include "capture/describe.h"
#include "capture/kernel.h"
#include "capture/latency/addon.h"
#include "capture/pt/addon.h"
#include "capture/refusal.h"
#include "capture/sched/addon.h"
#include "capture/snapshot.h"
#include "stream/event-name.h"

/* The kernel reads the clock a moment before a record can be seen. */
#define IN_FLIGHT (200 * NSEC_PER_USEC)

/*
 * A task that is being forked takes its parent's state, but gets no order until
 * the fork is done. The kernel may then swap the two's events, and so pass the old
 * state on to the parent and all of its later children. So an order to tasks that
 * are running is repeated, at doubling intervals in this range.
 */
#define REPEAT_FIRST NSEC_PER_MSEC
#define REPEAT_LAST (256 * NSEC_PER_MSEC)

#define MODULES_INTERVAL (100 * NSEC_PER_MSEC)
#define ALL_RINGS_MAX (256 * MIB)

static uint64_t now(const struct collector *c)
{
	return c->clock ? c->clock->now(c->clock) : clock_now();
}

static void plan_repeats(struct collector *c)
{
	c->repeat_after = REPEAT_FIRST;
	c->repeat_at = clock_now() + c->repeat_after;
}

static struct error *adopt_addon(struct collector *c, struct addon *addon)
{
	if (!addon)
		return NULL;
	if (!vec_push(&c->addons, addon)) {
		addon->free(addon);
		return error_nomem();
	}
	if (addon->now)
		c->clock = addon;
	if (addon->filter)
		c->recorder.filters =
			addon->filter(addon, c->recorder.filters, recorder_side_sink(&c->recorder));
	c->session->perf_clock = c->clock;
	return addon->attr ? probes_add_addon(&c->probes, addon) : NULL;
}

/* Before the probes are open, this says what they hope for. */
static bool samples_kernel(const struct collector *c)
{
	vec_for_each(p, &c->probes)
		if ((probe_is_sampled(p) || p->addon) && !p->attr.exclude_kernel &&
		    (p->decoded || !c->origin))
			return true;
	return false;
}

static struct error *add_pt(struct collector *c)
{
	struct addon *addon = NULL;

	TRY(pt_addon_new(NULL, rings_fair_share(c->session->scope.online.len),
			 c->session->setup_diag, &addon));
	mapped_files_keep_all(c->session->mapped);
	return adopt_addon(c, addon);
}

static struct error *add_simulation(struct collector *c)
{
	struct addon *addon = NULL;

	TRY(simulation_addon_new(c->session->simulation, &addon));
	return adopt_addon(c, addon);
}

static struct error *add_waits(struct collector *c, const struct run_status *run, pid_t command)
{
	const struct session *s = c->session;
	const struct capture_options *opts = s->opts;
	const pidvec *pids = watches_command(opts) ? &c->command : &s->scope.pids;
	struct addon *addon = NULL;

	if (!vec_push(&c->command, command))
		return error_nomem();

	/* Its filter comes after that of the next, so as to see the stacks of waits. */
	if (opts->latency.len)
		TRY(latency_addon_new(&opts->latency, pids,
				      watches_command(opts) ? run->argv : NULL, s->setup_diag,
				      &addon));
	TRY(adopt_addon(c, addon));
	TRY(sched_addon_new(opts, pids, &c->probes, s->setup_diag, &addon));
	return adopt_addon(c, addon);
}

/* BPF programs run in the kernel, so they matter only to those who may sample that. */
static struct error *add_bpf(struct collector *c)
{
	struct addon *addon = NULL;

	if (samples_kernel(c) && may_watch_kernel())
		TRY(bpf_addon_new(c->clock, c->session->setup_diag, &addon));
	return adopt_addon(c, addon);
}

static struct error *open_rings(struct collector *c)
{
	const struct session *s = c->session;
	size_t size = s->opts->ring_size;

	if (!size)
		size = MIN(probes_ring_size(&c->probes), ALL_RINGS_MAX / s->scope.online.len);
	/* Rounded up, this still leaves half for the trace. */
	if (s->opts->pt && !s->opts->ring_size)
		size = MIN(size, rings_fair_share(s->scope.online.len) / 4);
	c->rings.perf_clock = c->clock;
	TRY(rings_open(&c->rings, &s->scope.online, size));
	probes_fit(&c->probes, &c->rings, s->setup_diag);
	return NULL;
}

static bool needs_rings(const struct collector *c)
{
	vec_for_each(p, &c->probes)
		if (probe_writes_to_ring(p))
			return true;
	return false;
}

struct error *collector_open(struct collector *c, struct session *s, const struct run_status *run,
			     pid_t command)
{
	*c = (struct collector){ .session = s, .decoder = abi_decoder_new() };
	recorder_init(&c->recorder, s->writer, s->spool, s->mapped);
	coverage_init(&c->coverage, s->opts, &c->probes, &s->task_times,
		      recorder_sink(&c->recorder));
	c->attachment = (struct attachment){
		.opts = s->opts,
		.scope = &s->scope,
		.probes = &c->probes,
		.rings = &c->rings,
		.decoder = c->decoder,
		.diag = s->setup_diag,
	};
	if (!c->decoder)
		return error_nomem();
	TRY(runtimes_init(&c->recorder.runtimes, s->opts, &c->rings, &c->attachment.fds,
			  writer_sink(s->writer), s->setup_diag));
	if (s->opts->simulate)
		return add_simulation(c);
	TRY(probes_plan(&c->probes, &s->choice, s->opts, s->setup_diag));
	if (s->opts->pt)
		TRY(add_pt(c));
	else if (s->opts->switches)
		TRY(add_waits(c, run, command));
	if (!s->opts->no_bpf)
		TRY(add_bpf(c));
	if (needs_rings(c))
		TRY(open_rings(c));
	TRY(attach_open(&c->attachment, command));
	c->origin = now(c);
	attach_track(&c->attachment);

	/* Repeats begin with the first turn, so they cover collector_start() as well. */
	if (s->scope.pids.len)
		plan_repeats(c);
	return NULL;
}

void collector_release(struct collector *c)
{
	coverage_release(&c->coverage);
	vec_for_each(addon, &c->addons)
		(*addon)->free(*addon);
	vec_release(&c->addons);
	vec_release(&c->command);
	recorder_release(&c->recorder); /* its runtimes use the events and rings */
	attach_release(&c->attachment);
	rings_release(&c->rings);
	probes_release(&c->probes);
	abi_decoder_free(c->decoder);
	duplicate_filter_release(&c->duplicates);
}

static struct error *describe_kernel(struct collector *c)
{
	struct session *s = c->session;
	struct error *err = kernel_map("", c->origin, recorder_sink(&c->recorder));

	c->follows_modules = !err;
	if (!err || err->errnum != EACCES)
		return err;
	diag_error(s->kernel_hidden ? NULL : s->diag, err);
	s->kernel_hidden = true;
	return NULL;
}

/* The kernel announces no module. One that is new is dated before the records not yet read. */
static struct error *follow_modules(struct collector *c)
{
	if (!c->follows_modules || clock_now() < c->modules_due)
		return NULL;
	c->modules_due = clock_now() + MODULES_INTERVAL;
	return kernel_module_maps("", c->origin, recorder_sink(&c->recorder), &c->modules_seen);
}

struct error *collector_begin(struct collector *c, struct run_status *run)
{
	const struct session *s = c->session;

	run->begun = true;
	TRY(describe_run(s, run));
	TRY(describe_events(s, &c->probes));
	if (samples_kernel(c))
		TRY(describe_kernel(c));
	if (c->rings.all.len && !watches_command(s->opts))
		TRY(snapshot_processes(&s->scope.pids, c->origin, coverage_sink(&c->coverage)));
	vec_for_each(addon, &c->addons)
		if ((*addon)->start)
			TRY((*addon)->start(*addon, recorder_side_sink(&c->recorder)));
	return NULL;
}

static void tell_addons(struct collector *c, bool enabled)
{
	vec_for_each(addon, &c->addons)
		if ((*addon)->enable)
			(*addon)->enable(*addon, enabled);
}

void collector_start(struct collector *c)
{
	c->enabled = c->was_enabled = true;
	attach_enable_early(&c->attachment);
	tell_addons(c, true);
}

void collector_enable(struct collector *c, bool on)
{
	c->enabled = on;
	c->was_enabled |= on;
	if (!on)
		tell_addons(c, false);
	attach_enable(&c->attachment, on);
	if (on)
		tell_addons(c, true);
	plan_repeats(c);
}

static void repeat_order(struct collector *c)
{
	if (!c->repeat_at || clock_now() < c->repeat_at)
		return;
	attach_track(&c->attachment);
	attach_enable(&c->attachment, c->enabled);
	c->repeat_after *= 2;
	c->repeat_at = c->repeat_after <= REPEAT_LAST ? clock_now() + c->repeat_after : 0;
}

struct error *collector_mark(struct collector *c, struct str name)
{
	struct record rec;

	record_init(&rec, REC_MARK);
	record_set_u64(&rec, F_TIME, now(c));
	record_set_str(&rec, F_NAME, name);
	return sink_put(recorder_side_sink(&c->recorder), &rec);
}

static bool is_duplicate(struct collector *c, const struct ring_record *raw)
{
	const struct probe *p = idmap_get(&c->attachment.ids, raw->id);

	return p && is_duplicate_record(&c->duplicates, raw, (uint32_t)(p - c->probes.items));
}

static struct error *take(void *ctx, const struct ring_record *raw)
{
	struct collector *c = ctx;

	if (c->attachment.has_duplicates && is_duplicate(c, raw))
		return NULL;
	vec_for_each(addon, &c->addons)
		if ((*addon)->raw && raw->header->type != PERF_RECORD_SAMPLE)
			TRY((*addon)->raw(*addon, raw->ring, raw->header));
	return abi_decode(c->decoder, (struct str){ (const char *)raw->header, raw->header->size },
			  coverage_sink(&c->coverage));
}

static struct error *drain(struct collector *c, uint64_t until)
{
	vec_for_each(addon, &c->addons)
		if ((*addon)->poll)
			TRY((*addon)->poll(*addon));
	TRY(follow_modules(c));
	TRY(runtimes_next_turn(&c->recorder.runtimes));
	return rings_drain(&c->rings, until, take, c);
}

static void revive_stalled(struct collector *c)
{
	vec_for_each(p, &c->probes) {
		if (!p->addon || !p->addon->stalled)
			continue;
		p->addon->stalled = false;
		if (c->enabled)
			attach_revive(&c->attachment, p);
	}
}

static struct error *turn(struct collector *c, uint64_t until)
{
	repeat_order(c);
	TRY(drain(c, until));
	revive_stalled(c);
	coverage_turn(&c->coverage);
	return recorder_advance(&c->recorder, until);
}

struct error *collector_turn(struct collector *c)
{
	return turn(c, now(c) - IN_FLIGHT);
}

struct error *collector_catch_up(struct collector *c)
{
	return turn(c, now(c));
}

static bool was_crowded(const struct rings *rings)
{
	vec_for_each(ring, &rings->all)
		if (ring->was_crowded)
			return true;
	return false;
}

/*
 * The kernel tells of a loss with the next record that fits, and there may have
 * been none. But its count also has the samples that it chose not to take.
 */
static struct error *tell_last_loss(struct collector *c, struct run_status *run)
{
	uint64_t told = abi_totals(c->decoder)->lost, counted = 0, untold;
	struct record rec;

	vec_for_each(p, &c->probes)
		counted += p->lost;
	untold = counted - MIN(told, counted);
	run->lost = told + c->recorder.dropped;
	if (!untold || !was_crowded(&c->rings)) {
		run->declined = untold;
		return NULL;
	}
	run->lost += untold;
	record_init(&rec, REC_LOST);
	record_set_u64(&rec, F_TIME, run->time);
	record_set_u64(&rec, F_COUNT, untold);
	return writer_put(c->session->writer, &rec);
}

static uint64_t work_done(const probevec *probes)
{
	uint64_t cycles = 0;

	vec_for_each(p, probes) {
		if (p->role == PROBE_EVENT && p->decoded && probe_is_clock(p))
			return p->value;
		if (p->role == PROBE_EVENT && event_kind(str_from(p->event.name)) == EVENT_CYCLES)
			cycles += p->value;
	}
	return cycles;
}

struct error *collector_finish(struct collector *c, struct run_status *run)
{
	/* Valgrind has no counts before the workload's end. */
	if (c->session->simulation && run->interrupted)
		return NULL;
	tell_addons(c, false);
	attach_read(&c->attachment);
	run->time = now(c);
	TRY(drain(c, UINT64_MAX));
	vec_for_each(addon, &c->addons)
		if ((*addon)->finish)
			TRY((*addon)->finish(*addon));
	coverage_turn(&c->coverage);
	TRY(recorder_finish(&c->recorder));
	run->time = MAX(run->time, c->recorder.time);
	run->work = work_done(&c->probes);
	run->samples = abi_totals(c->decoder)->samples;
	run->throttled = abi_totals(c->decoder)->throttled;
	TRY(tell_last_loss(c, run));

	/* Totals that are partly doubled would mislead. */
	if (c->attachment.has_duplicates || goes_uncounted(c->session, run))
		return NULL;
	return describe_counts(c->session, &c->probes, c->was_enabled);
}

struct error *collector_account(struct collector *c, const struct run_status *run)
{
	uint64_t cpu_time = run->stopped ? 0 : run->outcome.user + run->outcome.system;

	if (c->attachment.has_duplicates)
		return NULL;
	return coverage_write(&c->coverage, cpu_time, run->lost, writer_sink(c->session->writer));
}
