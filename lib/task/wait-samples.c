#include "task/wait-samples.h"

/* A stretch of a wait in one state, or the sum of `count` of them. */
struct part {
	enum thread_state state;
	uint64_t start, length, count;
};

static bool wants_cpu(enum thread_state state)
{
	return state == THREAD_RUNNABLE || state == THREAD_PREEMPTED;
}

/* Whoever woke a thread is not to blame for its wait for a CPU. */
static void set_waker(struct record *sample, const struct wait *wait, enum thread_state state)
{
	if (wants_cpu(state)) {
		record_set_text(sample, F_WAKER, "scheduler");
	} else if (wait->wakeup) {
		record_copy_field(sample, wait->wakeup, F_WAKER);
		record_copy_field(sample, wait->wakeup, F_WAKERTID);
	} else {
		record_set_text(sample, F_WAKER, "unknown");
	}
}

static struct error *put_part(struct wait_sampler *s, const struct thread_life *thread,
			      const struct wait *wait, struct part part)
{
	struct record sample;

	if (wait->stack)
		sample = *wait->stack;
	else
		record_init(&sample, REC_SAMPLE);
	record_set_i64(&sample, F_PID, thread->pid);
	record_set_i64(&sample, F_TID, thread->tid);
	record_set_u64(&sample, F_TIME, part.start);
	record_set_u64(&sample, F_PERIOD, part.length);
	record_set_text(&sample, F_STATE, thread_state_name(part.state));
	record_set_text(&sample, F_FUTEX, wait->lock);
	record_unset(&sample, F_DIR);
	record_unset(&sample, F_SAMPLED);
	if (part.count)
		record_set_u64(&sample, F_COUNT, part.count);
	if (wants_cpu(part.state))
		record_unset(&sample, F_FUTEX);
	if (s->names_wakers)
		set_waker(&sample, wait, part.state);

	s->total += part.length;
	if (!wait->stack && !wait->first)
		s->stackless += part.length;
	return sink_put(s->out, &sample);
}

/* The capture may call a thread preempted that was woken on its way to sleep. */
static bool is_picked_for(const struct record *stack, enum thread_state state)
{
	struct str states = record_str(stack, F_SAMPLED), name;

	while (list_next(&states, &name))
		if (state == THREAD_WAITING ||
		    str_is(name, thread_state_name(THREAD_BLOCKED)) == (state == THREAD_BLOCKED))
			return true;
	return false;
}

/* On average the step fell in the middle of this part. The other half is for the next. */
static struct error *put_pick(struct wait_sampler *s, const struct thread_life *thread,
			      struct unsampled *u, const struct wait *wait, struct part part)
{
	struct record *stack = record_dup(wait->stack);
	uint64_t half = part.length / 2;

	if (!stack)
		return error_nomem();
	part.length += u->time - half;
	part.count = u->count + 1;
	free(u->stack);
	*u = (struct unsampled){ .time = half, .last_start = part.start, .stack = stack };
	return put_part(s, thread, wait, part);
}

static struct error *add_part(struct wait_sampler *s, const struct thread_life *thread,
			      struct unsampled_waits *rest, const struct wait *wait,
			      struct part part)
{
	struct unsampled *u = &rest->by_state[part.state];
	bool alone = wait->stack ?
			     !record_has(wait->stack, F_SAMPLED) :
			     !s->sampling || wait->first || wait->end - wait->start > 2 * LONG_WAIT;

	if (!part.length)
		return NULL;
	if (alone)
		return put_part(s, thread, wait, part);
	s->sampling = true;
	if (wait->stack && is_picked_for(wait->stack, part.state))
		return put_pick(s, thread, u, wait, part);
	u->time += part.length;
	u->count++;
	u->last_start = part.start;
	return NULL;
}

struct error *wait_samples_put(struct wait_sampler *s, const struct thread_life *thread,
			       struct unsampled_waits *rest, const struct wait *w)
{
	const struct part parts[] = {
		{ THREAD_BLOCKED, w->start, w->asleep_until - w->start, 0 },
		{ THREAD_WAITING, w->asleep_until, w->awake_by - w->asleep_until, 0 },
		{ w->state == THREAD_BLOCKED ? THREAD_RUNNABLE : THREAD_PREEMPTED, w->awake_by,
		  w->end - w->awake_by, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		TRY(add_part(s, thread, rest, w, parts[i]));
	return NULL;
}

struct error *wait_samples_flush(struct wait_sampler *s, const struct thread_life *thread,
				 struct unsampled_waits *rest)
{
	for (enum thread_state state = 0; state < THREAD_EXITED; state++) {
		const struct unsampled *u = &rest->by_state[state];

		if (u->time)
			TRY(put_part(
				s, thread, &(struct wait){ .stack = u->stack },
				(struct part){ state, u->last_start, u->time, MAX(u->count, 1) }));
	}
	unsampled_waits_release(rest);
	return NULL;
}

void unsampled_waits_release(struct unsampled_waits *rest)
{
	for (size_t i = 0; i < ARRAY_SIZE(rest->by_state); i++)
		free(rest->by_state[i].stack);
	*rest = (struct unsampled_waits){ 0 };
}
