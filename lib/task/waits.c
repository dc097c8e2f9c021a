#include "task/waits.h"

#include <linux/perf_event.h>

#include "base/strmap.h"

/* What the samples of an event are to us. */
enum role {
	ROLE_NONE,   /* not known yet */
	ROLE_SWITCH, /* the stack of a thread that is about to leave its CPU */
	ROLE_CLOCK,  /* time on the CPU, with periods in nanoseconds */
	ROLE_OTHER,
};

/* A thread's `priv`. */
struct waiter {
	struct record *stack; /* the sample of its latest switch */
	uint64_t credited;    /* how much of its running time samples stand for */
};

struct waits {
	enum waits_mode mode;
	struct sink next;
	struct schedule *schedule;
	struct waits_totals totals;

	/* Of this run. */
	struct strmap roles;		   /* by the name of the event */
	const struct strmap_entry *on_cpu; /* the one event that --wall keeps */
	bool event_defined;
	bool has_slices; /* the input has been through here before */
};

static const char *event_name(const struct waits *w)
{
	return w->mode == WAITS_WALL ? "wall" : "off-cpu";
}

static bool makes_samples(const struct waits *w)
{
	return w->mode == WAITS_OFF_CPU || w->mode == WAITS_WALL;
}

static struct error *pass_on(struct waits *w, struct record *rec)
{
	return w->mode == WAITS_SUMMARY ? NULL : sink_put(w->next, rec);
}

static struct error *put_sample(struct waits *w, struct record *sample, enum thread_state state,
				uint64_t period)
{
	if (!w->event_defined) {
		struct record event;

		record_init(&event, REC_EVENT);
		record_set_text(&event, F_NAME, event_name(w));
		record_set_text(&event, F_UNIT, "ns");
		w->event_defined = true;
		TRY(pass_on(w, &event));
	}
	record_set_text(sample, F_EVENT, event_name(w));
	record_set_u64(sample, F_PERIOD, period);
	record_set_text(sample, F_STATE, thread_state_name(state));
	return pass_on(w, sample);
}

static void set_ids(struct record *rec, const struct thread_life *thread)
{
	record_set_i64(rec, F_PID, thread->pid);
	record_set_i64(rec, F_TID, thread->tid);
}

static struct error *on_born(void *ctx, struct thread_life *thread, const struct record *by)
{
	struct record rec;

	thread->priv = calloc(1, sizeof(struct waiter));
	if (!thread->priv)
		return error_nomem();
	if (by->type == REC_THREAD)
		return NULL;
	record_init(&rec, REC_THREAD);
	set_ids(&rec, thread);
	record_set_text(&rec, F_SOURCE, thread->listed ? "given" : "switch");
	return pass_on(ctx, &rec);
}

static struct error *on_slice(void *ctx, const struct slice *slice)
{
	struct waits *w = ctx;
	struct record rec;

	if (w->has_slices)
		return NULL;
	record_init(&rec, REC_SLICE);
	if (slice->cpu != NO_CPU)
		record_set_i64(&rec, F_CPU, slice->cpu);
	set_ids(&rec, slice->thread);
	if (slice->has_start)
		record_set_u64(&rec, F_START_TIME, slice->start);
	if (slice->has_end)
		record_set_u64(&rec, F_END_TIME, slice->end);
	record_set_text(&rec, F_STATE, thread_state_name(slice->after));
	return pass_on(w, &rec);
}

static struct error *on_wait(void *ctx, struct thread_life *thread, uint64_t end)
{
	struct waiter *waiter = thread->priv;
	struct waits *w = ctx;
	struct record bare, *sample = waiter->stack ? waiter->stack : &bare;

	if (!makes_samples(w))
		return NULL;
	record_init(&bare, REC_SAMPLE);
	set_ids(&bare, thread);
	record_set_u64(sample, F_TIME, thread->since);
	if (!waiter->stack && thread->switches)
		w->totals.stackless += end - thread->since;
	return put_sample(w, sample, thread->state, end - thread->since);
}

static void drop_stack(struct waiter *waiter)
{
	free(waiter->stack);
	waiter->stack = NULL;
}

static struct error *on_done(void *ctx, struct thread_life *thread)
{
	struct waits *w = ctx;

	if (thread->priv)
		drop_stack(thread->priv);
	free(thread->priv);
	thread->priv = NULL;
	if (schedule_has_switches(w->schedule))
		w->totals.unknown += thread->spent[THREAD_UNKNOWN];
	if (w->mode == WAITS_SUMMARY && !vec_push(&w->totals.threads, *thread))
		return error_nomem();
	return NULL;
}

struct waits *waits_new(enum waits_mode mode, struct sink next)
{
	struct waits *w = malloc(sizeof(*w));

	if (!w)
		return NULL;
	*w = (struct waits){ .mode = mode, .next = next };
	w->schedule =
		schedule_new(&(struct schedule_hooks){ on_born, on_slice, on_wait, on_done, w });
	if (w->schedule)
		return w;
	free(w);
	return NULL;
}

static enum role role_by_name(struct str name)
{
	if (str_starts(name, "context-switches") || str_starts(name, "sched:sched_switch") ||
	    str_is(name, "cs"))
		return ROLE_SWITCH;
	return str_starts(name, "cpu-clock") || str_starts(name, "task-clock") ? ROLE_CLOCK :
										 ROLE_OTHER;
}

static enum role role_by_code(const struct record *event)
{
	uint64_t config = record_u64(event, F_CONFIG);

	if (record_u64(event, F_TYPE) != PERF_TYPE_SOFTWARE)
		return role_by_name(record_str(event, F_NAME));
	if (config == PERF_COUNT_SW_CONTEXT_SWITCHES)
		return ROLE_SWITCH;
	return config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK ?
		       ROLE_CLOCK :
		       ROLE_OTHER;
}

static struct error *define_event(struct waits *w, const struct record *event)
{
	struct strmap_entry *entry = strmap_intern(&w->roles, record_str(event, F_NAME), NULL);

	if (!entry)
		return error_nomem();
	entry->number = role_by_code(event);
	return NULL;
}

/* A sample of cycles and the like stands for the time that its thread has run since the last. */
static uint64_t time_since_sample(struct thread_life *thread, uint64_t now)
{
	struct waiter *waiter = thread->priv;
	uint64_t ran = thread->spent[THREAD_RUNNING], before = waiter->credited;

	if (thread->state == THREAD_RUNNING && now > thread->since)
		ran += now - thread->since;
	waiter->credited = MAX(before, ran);
	return waiter->credited - before;
}

static struct error *keep_stack(struct waiter *waiter, const struct record *sample)
{
	drop_stack(waiter);
	waiter->stack = record_dup(sample);
	return waiter->stack ? NULL : error_nomem();
}

static struct error *take_sample(struct waits *w, struct record *rec)
{
	struct strmap_entry *event = strmap_intern(&w->roles, record_str(rec, F_EVENT), NULL);
	struct thread_life *thread = schedule_thread(w->schedule, record_i64(rec, F_TID));

	if (!event)
		return error_nomem();
	if (!event->number)
		event->number = role_by_name(event->key);
	if (event->number == ROLE_SWITCH)
		return thread ? keep_stack(thread->priv, rec) : NULL;

	if (!w->on_cpu)
		w->on_cpu = event;
	if (w->mode != WAITS_WALL || event != w->on_cpu || !thread)
		return NULL;
	return put_sample(w, rec, THREAD_RUNNING,
			  event->number == ROLE_CLOCK ?
				  record_u64(rec, F_PERIOD) :
				  time_since_sample(thread, record_u64(rec, F_TIME)));
}

static void start_run(struct waits *w)
{
	strmap_clear(&w->roles);
	w->on_cpu = NULL;
	w->event_defined = w->has_slices = false;
}

static struct error *put(void *ctx, struct record *rec)
{
	struct waits *w = ctx;
	const struct thread_life *thread;

	w->has_slices |= rec->type == REC_SLICE;
	TRY(schedule_apply(w->schedule, rec));

	switch (rec->type) {
	case REC_RUN:
		start_run(w);
		break;
	case REC_EVENT:
		TRY(define_event(w, rec));
		break;
	case REC_SAMPLE:
		if (makes_samples(w))
			return take_sample(w, rec);
		break;
	case REC_SWITCH:
		/* A stack is good for one wait only. */
		w->totals.has_switches = true;
		thread = schedule_thread(w->schedule, record_i64(rec, F_TID));
		if (thread && thread->state == THREAD_RUNNING)
			drop_stack(thread->priv);
		break;
	default:
		break;
	}
	return pass_on(w, rec);
}

struct sink waits_sink(struct waits *w)
{
	return (struct sink){ put, w };
}

static int compare_serials(const void *a, const void *b)
{
	return COMPARE(((const struct thread_life *)a)->serial,
		       ((const struct thread_life *)b)->serial);
}

struct error *waits_finish(struct waits *w, const struct waits_totals **totals)
{
	TRY(schedule_finish(w->schedule));
	vec_sort(&w->totals.threads, compare_serials);
	*totals = &w->totals;
	return NULL;
}

void waits_free(struct waits *w)
{
	if (!w)
		return;
	schedule_free(w->schedule);
	vec_release(&w->totals.threads);
	strmap_release(&w->roles);
	free(w);
}
