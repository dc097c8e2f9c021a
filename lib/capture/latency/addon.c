#include "capture/latency/addon.h"

#include <errno.h>
#include <inttypes.h>

#include "capture/latency/calls.h"
#include "capture/latency/placer.h"
#include "stream/event-name.h"
#include "task/scrub.h"

#define MESSAGES "probes"

/* A CPU that does nothing but hit probes writes about this much in a second. */
#define FLOOD_RATE (80 * MIB)

struct latency_addon {
	struct addon addon;
	const struct diag *diag;
	struct probe_plan plan;
	struct probe_placer placer;
	struct call_pairer calls;
	struct idmap last_hits; /* by thread, the address of the probe that it last hit */
	struct sink side;
	bool before_exec; /* of the command, which is still a piece of us */
	bool denied;
};

static struct latency_addon *latency_of(struct addon *a)
{
	return container_of(a, struct latency_addon, addon);
}

static struct error *take_hit(struct latency_addon *l, const struct record *carrier)
{
	struct str raw = record_str(carrier, F_RAW);
	const struct probe_site *site;
	struct probe_hit hit;
	bool covered = false;

	if (l->before_exec || raw.len < sizeof(hit))
		return NULL;
	memcpy(&hit, raw.ptr, sizeof(hit));
	if (!idmap_put(&l->last_hits, (uint64_t)record_i64(carrier, F_TID),
		       (void *)(uintptr_t)hit.ip)) /* NOLINT */
		return error_nomem();
	site = placer_site(&l->placer, hit.cookie);
	if (site->roles & SITE_ENTRY && site->function->jumps_out)
		TRY(placer_cover(&l->placer, site->function, record_i64(carrier, F_PID), hit.top,
				 record_u64(carrier, F_TIME), &covered));
	return calls_take_hit(&l->calls, carrier, site, &hit, covered);
}

static void replace_address(struct addrs addrs, uint64_t old, uint64_t new)
{
	for (size_t i = 0; i < addrs.len; i++)
		if (addrs.at[i] == old)
			((uint64_t *)addrs.at)[i] = new;
}

/* A probed instruction runs in a slot of a page of the kernel's, where nothing can be unwound. */
static void move_out_of_slot(struct latency_addon *l, struct record *sample)
{
	enum { SLOT_SIZE = 128 };
	uint64_t probe = (uintptr_t)idmap_get(&l->last_hits, (uint64_t)record_i64(sample, F_TID));
	struct callchain stack = callchain_of(sample);
	uint64_t ip = stack.nuser ? stack.addrs.at[stack.nuser - 1] : 0;
	const struct mapping *map = machine_find(l->placer.machine, record_i64(sample, F_PID), ip);

	if (!probe || !map || !str_is(map->image->path, "[uprobes]"))
		return;
	replace_address(record_addrs(sample, F_STACK), ip, probe + ip % SLOT_SIZE);
	replace_address(record_addrs(sample, F_REGS), ip, probe + ip % SLOT_SIZE);
	if (record_u64(sample, F_IP) == ip)
		record_set_u64(sample, F_IP, probe + ip % SLOT_SIZE);
}

static struct error *put(void *ctx, struct record *rec)
{
	struct latency_addon *l = ctx;

	if (rec->type == REC_SAMPLE && str_is(record_str(rec, F_EVENT), MESSAGES))
		return take_hit(l, rec);
	if (rec->type == REC_SAMPLE)
		move_out_of_slot(l, rec);
	if (rec->type == REC_EXIT || record_u64(rec, F_EXEC)) {
		calls_forget_thread(&l->calls, record_i64(rec, F_TID));
		idmap_remove(&l->last_hits, (uint64_t)record_i64(rec, F_TID));
	}
	if (rec->type == REC_LOST || rec->type == REC_SCHED)
		calls_forget_all(&l->calls);
	l->before_exec &= rec->type != REC_COMM;
	TRY(placer_follow(&l->placer, rec));
	return sink_put(l->calls.out, rec);
}

static struct sink filter(struct addon *a, struct sink next, struct sink side UNUSED)
{
	latency_of(a)->calls.out = next;
	return (struct sink){ put, latency_of(a) };
}

static struct error *attach(struct addon *a, int fd, struct ring *ring)
{
	return tracer_connect(&latency_of(a)->placer.uprobes.tracer, fd, ring->cpu);
}

static struct error *start(struct addon *a, struct sink out)
{
	struct record rec;

	latency_of(a)->side = out;
	record_init(&rec, REC_EVENT);
	record_set_text(&rec, F_NAME, LATENCY_EVENT);
	record_set_text(&rec, F_PMU, "uprobe");
	return sink_put(out, &rec);
}

/* So that a report or a gate does not take silence for speed. */
static struct error *put_absence(struct latency_addon *l, const char *name, const char *reason)
{
	struct buf event = { 0 };
	struct record rec;
	struct error *err;

	buf_printf(&event, "%s p50", name);
	record_init(&rec, REC_COUNT);
	record_set_str(&rec, F_EVENT, buf_str(&event));
	record_set_text(&rec, F_REASON, reason);
	err = event.failed ? error_nomem() : sink_put(l->side, &rec);
	buf_release(&event);
	return err;
}

/* Overloads and clones share a name. Is @f the first of some that were never called? */
static bool is_first_uncalled(const struct probe_plan *plan, struct timed_function *const *f)
{
	vec_for_each(other, &plan->functions)
		if (!strcmp((*other)->name, (*f)->name) && ((*other)->calls || other < f))
			return false;
	return true;
}

static struct error *finish(struct addon *a)
{
	struct latency_addon *l = latency_of(a);

	vec_for_each(f, &l->plan.functions) {
		if (!is_first_uncalled(&l->plan, f))
			continue;
		if (!l->denied)
			diag_say(l->diag, "%s was never called, unless it was inlined", (*f)->name);
		TRY(put_absence(l, (*f)->name, l->denied ? "probes need root" : "never called"));
	}
	if (l->placer.missed_children)
		diag_say(l->diag,
			 "a library that other processes use is probed in each child only about "
			 "10 ms after it starts, so some calls may be missing");
	return NULL;
}

static void latency_free(struct addon *a)
{
	struct latency_addon *l = latency_of(a);

	calls_release(&l->calls);
	idmap_release(&l->last_hits);
	placer_release(&l->placer);
	probe_plan_release(&l->plan);
	free(l);
}

static struct error *set_up(struct latency_addon *l, const strvec *requests,
			    const char *const *argv)
{
	struct error *err;

	TRY(argv ? files_add_command(&l->plan.files, argv) :
		   files_add_processes(&l->plan.files, l->placer.pids));
	vec_for_each(request, requests)
		TRY(probe_plan_add(&l->plan, *request));
	err = error_at(placer_open(&l->placer), "no call will be timed");
	l->denied = err && (err->errnum == EPERM || err->errnum == EACCES);
	if (l->denied) {
		tracer_close(&l->placer.uprobes.tracer);
		diag_error(l->diag, err);
		return NULL;
	}
	tracer_shape_addon(&l->addon, MESSAGES);
	l->addon.bytes_per_second = FLOOD_RATE;
	l->addon.filter = filter;
	l->addon.attach = attach;
	return err;
}

struct error *latency_addon_new(const strvec *requests, const pidvec *pids, const char *const *argv,
				const struct diag *diag, struct addon **out)
{
	struct latency_addon *l = calloc(1, sizeof(*l));
	struct error *err;

	if (!l)
		return error_nomem();
	l->addon = (struct addon){ .start = start, .finish = finish, .free = latency_free };
	l->diag = diag;
	l->placer = (struct probe_placer){ .plan = &l->plan, .pids = pids };
	l->before_exec = argv;
	err = set_up(l, requests, argv);
	if (err)
		latency_free(&l->addon);
	else
		*out = &l->addon;
	return err;
}
