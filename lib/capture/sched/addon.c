#include "capture/sched/addon.h"

#include "base/clock.h"
#include "capture/sched/messages.h"
#include "capture/sched/poller.h"
#include "capture/sched/thinner.h"
#include "task/packed.h"

#define MESSAGES "scheduler"

/* Switches are written as records of their own up to this rate, after a first allowance. */
#define SWITCH_PRICE (NSEC_PER_SEC / 2000)
#define SWITCH_ALLOWANCE (8192 * SWITCH_PRICE)

/* A CPU that does nothing but switch writes about this much in a second. */
#define FLOOD_RATE (80 * MIB)

enum { RING_STACKS_MIN = 8 };

struct sched_addon {
	struct addon addon;
	const pidvec *pids;
	const probevec *probes;
	struct sink side, next;

	bool traces; /* by `programs`; otherwise the `poller` does what it can */
	struct sched_programs programs;
	struct task_stack scratch;
	struct idmap exited;
	struct poller poller;

	bool has_stacks;
	struct event stack_event; /* its `name` is NULL if stacks are not ours to choose */
	struct thinner thinner;

	bool packs;
	struct packer packer;
	uint64_t switches_paid_at;

	bool enabled;
	bool before_exec; /* of the command, which is still a piece of us */
	struct error *failure;
};

static struct sched_addon *sched_of(struct addon *a)
{
	return container_of(a, struct sched_addon, addon);
}

static struct error *pack(void *ctx, struct record *rec)
{
	struct sched_addon *s = ctx;
	uint64_t now = record_u64(rec, F_TIME);

	if (s->packs && packer_takes(rec)) {
		s->switches_paid_at = MIN(MAX(s->switches_paid_at, now) + SWITCH_PRICE,
					  now + 2 * SWITCH_ALLOWANCE);
		if (s->switches_paid_at > now + SWITCH_ALLOWANCE) {
			packer_add(&s->packer, rec);
			return NULL;
		}
	}
	TRY(packer_flush(&s->packer, s->next));
	return sink_put(s->next, rec);
}

static struct error *thin(void *ctx, struct record *rec)
{
	struct sched_addon *s = ctx;

	return s->stack_event.name && !s->programs.stacks_waits ? thinner_put(&s->thinner, rec) :
								  pack(s, rec);
}

/* BPF follows a thread to its very end, but the kernel's records stop at its `exit`. */
static struct error *put_unless_exited(void *ctx, struct record *rec)
{
	struct sched_addon *s = ctx;

	if (rec->type == REC_SAMPLE && idmap_get(&s->exited, (uint64_t)record_i64(rec, F_TID)))
		return NULL;
	return thin(s, rec);
}

static struct error *follow_exits(struct sched_addon *s, const struct record *rec)
{
	uint64_t tid = (uint64_t)record_i64(rec, F_TID);

	if (rec->type == REC_SWITCH || rec->type == REC_FORK || rec->type == REC_COMM)
		idmap_remove(&s->exited, tid);
	return rec->type != REC_EXIT || idmap_put(&s->exited, tid, s) ? NULL : error_nomem();
}

static struct error *put(void *ctx, struct record *rec)
{
	struct sched_addon *s = ctx;

	if (rec->type == REC_SAMPLE && str_is(record_str(rec, F_EVENT), MESSAGES))
		return s->before_exec ? NULL :
					put_sched_message(rec, &s->scratch,
							  (struct sink){ put_unless_exited, s });
	s->before_exec &= rec->type != REC_COMM;
	TRY(s->traces ? follow_exits(s, rec) : poller_follow(&s->poller, rec));
	return thin(s, rec);
}

static struct sink filter(struct addon *a, struct sink next, struct sink side)
{
	struct sched_addon *s = sched_of(a);

	s->next = next;
	s->side = s->poller.out = side;
	s->thinner.next = (struct sink){ pack, s };
	return (struct sink){ put, s };
}

static struct error *attach(struct addon *a, int fd, struct ring *ring)
{
	return tracer_connect(&sched_of(a)->programs.tracer, fd, ring->cpu);
}

static struct probe *find_stack_probe(const probevec *probes)
{
	vec_for_each(p, probes)
		if (probe_is_software(p, PERF_COUNT_SW_CONTEXT_SWITCHES) && probe_is_sampled(p))
			return p;
	return NULL;
}

/* Unless the kernel takes these stacks, nobody else declares their event. */
static struct error *start(struct addon *a, struct sink out)
{
	struct sched_addon *s = sched_of(a);
	const struct probe *kernels = find_stack_probe(s->probes);
	struct record rec;

	if (!s->stack_event.name || (kernels && kernels->decoded))
		return NULL;
	event_to_record(&s->stack_event, &rec);
	return sink_put(out, &rec);
}

static struct error *put_sched(struct sched_addon *s, const char *op)
{
	struct record rec;

	record_init(&rec, REC_SCHED);
	record_set_u64(&rec, F_TIME, clock_now());
	record_set_text(&rec, F_OP, op);
	record_set_text(&rec, F_SOURCE, s->traces ? "wakeup" : "schedstat");
	return sink_put(s->side, &rec);
}

/* @stacks: the threads that wait now get none in any other way. */
static struct error *survey(struct sched_addon *s, bool stacks)
{
	if (s->traces)
		return s->before_exec ? NULL :
					put_sleepers(&s->programs, stacks && s->has_stacks,
						     &s->scratch, s->side);
	vec_for_each(pid, s->pids)
		TRY(poller_add_process(&s->poller, *pid));
	return poller_look_at_all(&s->poller, !s->before_exec);
}

static struct error *switch_on(struct sched_addon *s)
{
	TRY(put_sched(s, "start"));
	return survey(s, true);
}

static struct error *switch_off(struct sched_addon *s)
{
	TRY(survey(s, s->programs.stacks_waits));
	return put_sched(s, "stop");
}

static void enable(struct addon *a, bool on)
{
	struct sched_addon *s = sched_of(a);

	if (on != s->enabled && !s->failure)
		s->failure = on ? switch_on(s) : switch_off(s);
	s->enabled = on;
}

static struct error *flush(struct addon *a)
{
	struct sched_addon *s = sched_of(a);
	struct error *err = s->failure;

	s->failure = NULL;
	return err ? err : packer_flush(&s->packer, s->next);
}

static struct error *poll_threads(struct addon *a)
{
	struct sched_addon *s = sched_of(a);

	TRY(flush(a));
	return s->enabled && !s->traces && !s->before_exec ? poller_turn(&s->poller) : NULL;
}

static void sched_free(struct addon *a)
{
	struct sched_addon *s = sched_of(a);

	tracer_close(&s->programs.tracer);
	task_stack_release(&s->scratch);
	idmap_release(&s->exited);
	poller_release(&s->poller);
	thinner_release(&s->thinner);
	packer_release(&s->packer);
	error_free(s->failure);
	free(s);
}

/* A user who names the event wants each switch and each stack as the kernel gives it. */
static void plan_stacks(struct sched_addon *s, const struct probe *p, size_t ring_size)
{
	s->packs = !p || p->role != PROBE_EVENT;
	if (!p)
		return;
	s->programs.depth.frames = p->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	s->programs.depth.copy =
		MIN(p->attr.sample_stack_user, ring_size ? ring_size / RING_STACKS_MIN : SIZE_MAX);
	s->poller.depth = &s->programs.depth;
	s->has_stacks = true;
	if (p->role == PROBE_EVENT)
		return;
	s->stack_event = p->event;
	s->stack_event.attr = p->attr;
}

static struct error *trace(struct sched_addon *s, const struct capture_options *opts)
{
	if (opts->no_bpf)
		return error_new("--no-bpf was given");
	if (opts->cpus || opts->cgroup)
		return error_new("they are traced for a command, -p or -a");
	if (!arch_of_host())
		return error_new("they are traced on x86-64 and arm64");
	s->programs.stacks_waits = s->stack_event.name;
	TRY(sched_programs_open(&s->programs, s->pids));
	tracer_shape_addon(&s->addon, MESSAGES);
	s->addon.attach = attach;
	s->addon.bytes_per_second = FLOOD_RATE;
	s->traces = true;
	return NULL;
}

static void remove_probe(probevec *probes, struct probe *p)
{
	probes->len--;
	memmove(p, p + 1, (size_t)(probes->items + probes->len - p) * sizeof(*p));
}

struct error *sched_addon_new(const struct capture_options *opts, const pidvec *pids,
			      probevec *probes, const struct diag *diag, struct addon **out)
{
	struct probe *stacks = find_stack_probe(probes);
	struct sched_addon *s = calloc(1, sizeof(*s));
	struct error *untraced;

	if (!s)
		return error_nomem();
	s->addon = (struct addon){
		.filter = filter,
		.start = start,
		.enable = enable,
		.poll = poll_threads,
		.finish = flush,
		.free = sched_free,
	};
	s->before_exec = watches_command(opts);
	s->probes = probes;
	s->pids = pids;
	plan_stacks(s, stacks, opts->ring_size);
	untraced = trace(s, opts);
	if (untraced) {
		tracer_close(&s->programs.tracer);
		s->programs.stacks_waits = false;
		diag_error(diag, error_at(untraced, "waits will have no wakers"));
	}
	if (s->programs.stacks_waits)
		remove_probe(probes, stacks);
	*out = &s->addon;
	return NULL;
}
