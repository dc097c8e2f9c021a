#include "task/sleeps.h"

struct error *sleeps_note_wakeup(struct sleeps *s, const struct thread_life *thread,
				 const struct record *wakeup)
{
	struct record bare = *wakeup;

	if (thread->state != THREAD_BLOCKED) {
		s->woken_early = true;
		return NULL;
	}
	if (s->open.awake_by || s->open.wakeup)
		return NULL;
	s->open.asleep_until = s->open.awake_by = record_u64(wakeup, F_TIME);
	if (!record_has(wakeup, F_WAKER) && !record_has(wakeup, F_WAKERTID))
		return NULL;
	record_unset(&bare, F_USTACK);
	s->open.wakeup = record_dup(&bare);
	return s->open.wakeup ? NULL : error_nomem();
}

/*
 * @delay is all the time that the ended waits spent without a CPU. What is not yet
 * placed goes to the stretches in doubt: exactly, if there is only one.
 */
static uint64_t share_out(struct sleeps *s, uint64_t delay)
{
	uint64_t certain = 0, in_doubt = 0, rest;

	vec_for_each(w, &s->ended) {
		certain += w->end - w->awake_by;
		in_doubt += w->awake_by - w->asleep_until;
	}
	rest = MIN(delay - MIN(delay, certain), in_doubt);
	vec_for_each(w, &s->ended) {
		uint64_t doubt = w->awake_by - w->asleep_until;
		double part = doubt ? (double)doubt / (double)in_doubt * (double)rest : 0;

		w->awake_by -= part < (double)doubt ? (uint64_t)part : doubt;
		w->asleep_until = w->awake_by;
	}
	return certain + rest;
}

static void note_delay(struct sleeps *s, const struct thread_life *thread, uint64_t total)
{
	if (s->has_delay)
		s->delay += share_out(s, total - MIN(total, s->delay));

	/* The kernel books part of a wait in progress when it moves the thread to another CPU. */
	if (!s->has_delay || s->delay > total ||
	    (thread->state != THREAD_PREEMPTED && !s->open.awake_by))
		s->delay = total;
	s->has_delay = true;
}

struct error *sleeps_note_schedstat(struct sleeps *s, const struct thread_life *thread,
				    const struct record *schedstat)
{
	struct str state = record_str(schedstat, F_STATE);
	bool in_doubt = thread->state == THREAD_BLOCKED && !s->open.awake_by;

	if (in_doubt && str_is(state, thread_state_name(THREAD_BLOCKED)))
		s->open.asleep_until = record_u64(schedstat, F_TIME);
	else if (in_doubt && state.len)
		s->open.awake_by = record_u64(schedstat, F_TIME);
	if (record_has(schedstat, F_DELAY))
		note_delay(s, thread, record_u64(schedstat, F_DELAY));
	if (!record_has(schedstat, F_FUTEX) || s->open.lock)
		return NULL;
	s->open.lock = str_dup(record_str(schedstat, F_FUTEX));
	return s->open.lock ? NULL : error_nomem();
}

struct error *sleeps_end(struct sleeps *s, const struct thread_life *thread, uint64_t end, bool cut)
{
	struct wait w = s->open;

	w.state = thread->state;
	w.start = thread->since;
	w.end = end;
	if (w.state == THREAD_PREEMPTED || (!w.awake_by && s->woken_early && !cut))
		w.asleep_until = w.awake_by = w.start;
	else if (!w.awake_by && cut)
		w.asleep_until = end;
	w.awake_by = w.awake_by ? MIN(MAX(w.awake_by, w.start), end) : end;
	w.asleep_until = MIN(MAX(w.asleep_until, w.start), w.awake_by);
	if (!vec_push(&s->ended, w))
		return error_nomem();
	s->open = (struct wait){ 0 };
	return NULL;
}

static void wait_release(struct wait *w)
{
	free(w->stack);
	free(w->wakeup);
	free(w->lock);
	*w = (struct wait){ 0 };
}

void sleeps_clear_open(struct sleeps *s)
{
	wait_release(&s->open);
	s->woken_early = false;
}

void sleeps_clear_ended(struct sleeps *s)
{
	vec_for_each(w, &s->ended)
		wait_release(w);
	s->ended.len = 0;
}

void sleeps_release(struct sleeps *s)
{
	sleeps_clear_open(s);
	sleeps_clear_ended(s);
	vec_release(&s->ended);
}
