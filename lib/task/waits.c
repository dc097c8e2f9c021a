#include "task/waits.h"

#include "base/strmap.h"
#include "stream/event-name.h"
#include "task/packed.h"
#include "task/wait-samples.h"

/* Ended waits of one thread that may await a `schedstat`, should none ever come. */
enum { ENDED_MAX = 1 << 16 };

/* How a run tells when its threads woke. */
enum wake_source { WAKE_UNKNOWN, WAKE_WAKEUPS, WAKE_SCHEDSTAT };

/* A thread's `priv`. */
struct waiter {
	struct sleeps sleeps;
	struct unsampled_waits unsampled;
	uint64_t credited; /* how much of its running time samples stand for */
};

struct waits {
	enum waits_mode mode;
	struct sink next;
	struct schedule *schedule;
	struct wait_sampler sampler;
	struct waits_totals totals;
	uint64_t unknown, waiting; /* the time of all threads in those states */
	bool has_switches;
	bool untraced; /* some waits are of a run whose wake-ups were not traced */
	bool cutting;  /* the waits that end now do so only because the record does */

	/* Of this run. */
	struct strmap kinds;		   /* of its events, by name */
	const struct strmap_entry *on_cpu; /* the one event that --wall keeps */
	enum wake_source source;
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

static struct error *put_sample(void *ctx, struct record *sample)
{
	struct waits *w = ctx;

	if (!w->event_defined) {
		struct record event;

		record_init(&event, REC_EVENT);
		record_set_text(&event, F_NAME, event_name(w));
		record_set_text(&event, F_UNIT, "ns");
		w->event_defined = true;
		TRY(pass_on(w, &event));
	}
	record_set_text(sample, F_EVENT, event_name(w));
	return pass_on(w, sample);
}

static void set_ids(struct record *rec, const struct thread_life *thread)
{
	record_set_i64(rec, F_PID, thread->pid);
	record_set_i64(rec, F_TID, thread->tid);
}

static struct error *on_born(void *ctx, struct thread_life *thread, const struct record *by)
{
	struct waiter *waiter = calloc(1, sizeof(*waiter));
	struct record rec;

	if (!waiter)
		return error_nomem();
	thread->priv = waiter;
	waiter->sleeps.has_delay = waiter->sleeps.open.first = by->type == REC_FORK;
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

	if (w->has_slices || w->mode == WAITS_SUMMARY)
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

/* The schedule has booked all of a sleep as blocked. */
static void rebook(struct thread_life *thread, const struct wait *wait)
{
	thread->longest_delay = MAX(thread->longest_delay, wait->end - wait->awake_by);
	if (wait->state != THREAD_BLOCKED)
		return;
	thread->spent[THREAD_BLOCKED] -= wait->end - wait->asleep_until;
	thread->spent[THREAD_WAITING] += wait->awake_by - wait->asleep_until;
	thread->spent[THREAD_RUNNABLE] += wait->end - wait->awake_by;
}

/* No more is to be learnt about the waits that @thread has ended. */
static struct error *settle(struct waits *w, struct thread_life *thread)
{
	struct waiter *waiter = thread->priv;
	struct error *err = NULL;

	vec_for_each(wait, &waiter->sleeps.ended) {
		rebook(thread, wait);
		if (!err && makes_samples(w))
			err = wait_samples_put(&w->sampler, thread, &waiter->unsampled, wait);
	}
	sleeps_clear_ended(&waiter->sleeps);
	return err;
}

/* A stack can be named only while its code is mapped. */
static struct error *settle_all(struct waits *w, struct thread_life *thread)
{
	struct waiter *waiter = thread->priv;

	TRY(settle(w, thread));
	return wait_samples_flush(&w->sampler, thread, &waiter->unsampled);
}

static struct error *on_wait(void *ctx, struct thread_life *thread, uint64_t end)
{
	struct sleeps *sleeps = &((struct waiter *)thread->priv)->sleeps;
	struct waits *w = ctx;
	bool unsplit = w->source == WAKE_UNKNOWN;

	if (sleeps->ended.len >= ENDED_MAX)
		TRY(settle(w, thread));
	w->untraced |= w->source != WAKE_WAKEUPS;
	w->totals.unsplit |= unsplit && thread->state == THREAD_BLOCKED;
	TRY(sleeps_end(sleeps, thread, end, w->cutting || unsplit));
	return w->cutting || unsplit ? settle_all(w, thread) : NULL;
}

static struct error *on_done(void *ctx, struct thread_life *thread)
{
	struct waiter *waiter = thread->priv;
	struct waits *w = ctx;
	struct error *err = NULL;

	if (!waiter)
		return NULL;
	if (w->next.put)
		err = settle_all(w, thread);
	sleeps_release(&waiter->sleeps);
	unsampled_waits_release(&waiter->unsampled);
	free(waiter);
	thread->priv = NULL;

	if (schedule_has_switches(w->schedule))
		w->unknown += thread->spent[THREAD_UNKNOWN];
	w->waiting += thread->spent[THREAD_WAITING];
	if (!err && w->mode == WAITS_SUMMARY && !vec_push(&w->totals.threads, *thread))
		return error_nomem();
	return err;
}

struct waits *waits_new(enum waits_mode mode, struct sink next)
{
	struct waits *w = malloc(sizeof(*w));

	if (!w)
		return NULL;
	*w = (struct waits){ .mode = mode, .next = next, .sampler.out = { put_sample, w } };
	w->schedule =
		schedule_new(&(struct schedule_hooks){ on_born, on_slice, on_wait, on_done, w });
	if (w->schedule)
		return w;
	free(w);
	return NULL;
}

static struct error *define_event(struct waits *w, const struct record *event)
{
	struct strmap_entry *entry = strmap_intern(&w->kinds, record_str(event, F_NAME), NULL);

	if (!entry)
		return error_nomem();
	entry->number = event_record_kind(event);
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

/* A stack is taken as its thread leaves the CPU, while it waits, or as it comes back. */
static struct error *take_stack(struct waits *w, struct thread_life *thread,
				const struct record *sample)
{
	struct sleeps *sleeps = &((struct waiter *)thread->priv)->sleeps;
	bool late = thread->state == THREAD_RUNNING && str_is(record_str(sample, F_DIR), "in");
	struct wait *wait = &sleeps->open;

	if (late && (!sleeps->ended.len || vec_last(&sleeps->ended).end != thread->since))
		return NULL;
	if (late)
		wait = &vec_last(&sleeps->ended);
	free(wait->stack);
	wait->stack = record_dup(sample);
	if (!wait->stack)
		return error_nomem();
	return late ? settle(w, thread) : NULL;
}

static struct error *take_sample(struct waits *w, struct record *rec)
{
	struct thread_life *thread = schedule_thread(w->schedule, record_i64(rec, F_TID));
	bool added;
	struct strmap_entry *event = strmap_intern(&w->kinds, record_str(rec, F_EVENT), &added);

	if (!event)
		return error_nomem();
	if (added)
		event->number = event_kind(event->key);
	if (event->number == EVENT_SWITCH)
		return thread ? take_stack(w, thread, rec) : NULL;

	if (!w->on_cpu)
		w->on_cpu = event;
	if (w->mode != WAITS_WALL || event != w->on_cpu || !thread)
		return NULL;
	record_set_u64(rec, F_PERIOD,
		       event->number == EVENT_CLOCK ?
			       record_u64(rec, F_PERIOD) :
			       time_since_sample(thread, record_u64(rec, F_TIME)));
	record_set_text(rec, F_STATE, thread_state_name(THREAD_RUNNING));
	return put_sample(w, rec);
}

static void start_run(struct waits *w)
{
	strmap_clear(&w->kinds);
	w->on_cpu = NULL;
	w->source = WAKE_UNKNOWN;
	w->event_defined = w->has_slices = false;
	w->sampler.names_wakers = w->sampler.sampling = false;
}

static void note_source(struct waits *w, struct str source)
{
	if (str_is(source, "wakeup"))
		w->source = WAKE_WAKEUPS;
	else if (str_is(source, "schedstat"))
		w->source = WAKE_SCHEDSTAT;
	w->sampler.names_wakers = w->source != WAKE_UNKNOWN;
}

/* What a record says of one thread's waits, once the schedule has had it. */
static struct error *follow_thread(struct waits *w, const struct record *rec)
{
	int64_t tid = record_i64(rec, rec->type == REC_WAKEUP ? F_WOKEN : F_TID);
	struct thread_life *thread = schedule_thread(w->schedule, tid);
	struct sleeps *sleeps = thread ? &((struct waiter *)thread->priv)->sleeps : NULL;

	if (!thread)
		return NULL;
	switch (rec->type) {
	case REC_SWITCH:
		if (thread->state != THREAD_RUNNING)
			break;
		sleeps_clear_open(sleeps); /* of a wait that lost records have spoilt */
		return NULL;
	case REC_WAKEUP:
		return sleeps_note_wakeup(sleeps, thread, rec);
	case REC_SCHEDSTAT:
		TRY(sleeps_note_schedstat(sleeps, thread, rec));
		return settle(w, thread);
	case REC_COMM:
		return record_u64(rec, F_EXEC) ? settle_all(w, thread) : NULL;
	case REC_EXIT:
		return settle_all(w, thread);
	default:
		break;
	}

	/* The thread has got this far, so no stack is coming for its last wait. */
	return w->source == WAKE_WAKEUPS ? settle(w, thread) : NULL;
}

static struct error *follow(void *ctx, struct record *rec)
{
	struct waits *w = ctx;

	w->cutting = rec->type == REC_RUN || rec->type == REC_END || rec->type == REC_SCHED;
	TRY(schedule_apply(w->schedule, rec));
	w->has_switches |= schedule_has_switches(w->schedule);

	switch (rec->type) {
	case REC_RUN:
		start_run(w);
		return NULL;
	case REC_EVENT:
		return define_event(w, rec);
	case REC_SCHED:
		note_source(w, record_str(rec, F_SOURCE));
		return NULL;
	case REC_SWITCH:
	case REC_WAKEUP:
	case REC_SCHEDSTAT:
	case REC_COMM:
	case REC_EXIT:
	case REC_RETURN:
		return follow_thread(w, rec);
	default:
		return NULL;
	}
}

static struct error *put(void *ctx, struct record *rec)
{
	struct waits *w = ctx;

	w->has_slices |= rec->type == REC_SLICE;
	TRY(rec->type == REC_SWITCHES ? unpack_switches(rec, (struct sink){ follow, w }) :
					follow(w, rec));
	if (rec->type == REC_SAMPLE && makes_samples(w))
		return take_sample(w, rec);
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

static double milliseconds(uint64_t time)
{
	return (double)time / NSEC_PER_MSEC;
}

static void remark(const struct waits *w, const struct diag *diag)
{
	if (w->unknown)
		diag_say(diag,
			 "switches are missing for %.3f ms of thread time, which counts as neither"
			 " running nor waiting",
			 milliseconds(w->unknown));
	if (w->sampler.stackless > w->sampler.total / 100)
		diag_say(diag, "%.3f ms of waiting has no stack%s",
			 milliseconds(w->sampler.stackless),
			 w->untraced ? "; capture with pcapture --switch, as root" : "");
	if (w->mode == WAITS_SLICES)
		return;
	if (w->waiting)
		diag_say(diag,
			 "for %.3f ms, threads may have been blocked or waiting for a CPU; %s",
			 milliseconds(w->waiting),
			 w->untraced ? "capture as root to see the wake-ups" :
				       "their wake-ups are missing");
	if (w->totals.unsplit)
		diag_say(diag, "the input has no wake-ups, so each sleep includes the wait for a"
			       " CPU that followed it; pcapture --switch tells them apart");
}

struct error *waits_finish(struct waits *w, const struct diag *diag,
			   const struct waits_totals **totals)
{
	w->cutting = true;
	TRY(schedule_finish(w->schedule));
	if (!w->has_switches && w->mode != WAITS_SLICES)
		return error_of(
			ERROR_NEGATIVE,
			"the input has no context switches; capture with pcapture --switch");
	remark(w, diag);
	vec_sort(&w->totals.threads, compare_serials);
	*totals = &w->totals;
	return NULL;
}

void waits_free(struct waits *w)
{
	if (!w)
		return;
	w->next.put = NULL; /* after an error, what is unsettled stays unwritten */
	schedule_free(w->schedule);
	vec_release(&w->totals.threads);
	strmap_release(&w->kinds);
	free(w);
}
