#include "capture/sched/thinner.h"

#include "capture/stack-copy.h"

struct thinned_thread {
	struct record *stack; /* of the wait in progress, or NULL */
	bool preempted;
	int64_t until_pick[2]; /* by that */
};

static struct thinned_thread *find_thread(const struct thinner *t, const struct record *rec)
{
	return idmap_get(&t->threads, (uint64_t)record_i64(rec, F_TID));
}

static void free_thread(struct thinned_thread *thread)
{
	if (thread)
		free(thread->stack);
	free(thread);
}

static struct error *pass_on(struct thinner *t, struct record *stack, uint64_t now)
{
	budget_charge(&t->budget, now);
	record_set_u64(stack, F_TIME, now);
	return sink_put(t->next, stack);
}

static struct error *hold(struct thinner *t, struct record *stack)
{
	uint64_t now = record_u64(stack, F_TIME);
	struct thinned_thread *thread;

	if (!budget_threshold(&t->budget, now))
		return pass_on(t, stack, now);
	thread = idmap_value(&t->threads, (uint64_t)record_i64(stack, F_TID), sizeof(*thread));
	if (!thread)
		return error_nomem();
	free(thread->stack);
	thread->stack = record_dup(stack);
	return thread->stack ? NULL : error_nomem();
}

/* Is the stack of a wait that ends @now to be kept? If it stands for others, it says so. */
static bool pick(const struct thinner *t, struct thinned_thread *thread, uint64_t now)
{
	uint64_t length = MAX(now - record_u64(thread->stack, F_TIME), 1);
	uint64_t threshold = budget_threshold(&t->budget, now);
	int64_t *left = &thread->until_pick[thread->preempted];

	if (length >= threshold)
		return true;
	*left -= (int64_t)length;
	if (*left >= 0)
		return false;
	*left += (int64_t)threshold;
	record_set_u64(thread->stack, F_PERIOD, threshold / length);
	record_set_str(thread->stack, F_SAMPLED,
		       thread->preempted ? STR("preempted\0") : STR("blocked\0runnable\0"));
	return true;
}

static struct error *end_wait(struct thinner *t, struct thinned_thread *thread, uint64_t now,
			      bool keep)
{
	struct error *err = keep ? pass_on(t, thread->stack, now) : NULL;

	free(thread->stack);
	thread->stack = NULL;
	return err;
}

static struct error *follow_switch(struct thinner *t, const struct record *rec)
{
	struct thinned_thread *thread = find_thread(t, rec);
	uint64_t now = record_u64(rec, F_TIME);

	if (!thread || !thread->stack)
		return NULL;
	if (str_is(record_str(rec, F_DIR), "in"))
		return end_wait(t, thread, now, pick(t, thread, now));
	thread->preempted = record_u64(rec, F_PREEMPT);
	return NULL;
}

static struct error *end_all_waits(struct thinner *t, uint64_t now)
{
	idmap_for_each(slot, &t->threads) {
		struct thinned_thread *thread = slot->value;

		if (thread->stack)
			TRY(end_wait(t, thread, now, true));
	}
	return NULL;
}

struct error *thinner_put(void *thinner, struct record *rec)
{
	struct thinner *t = thinner;

	/* Only the kernel's samples have a CPU. The others are of threads found asleep. */
	if (rec->type == REC_SAMPLE && record_has(rec, F_CPU) &&
	    str_is(record_str(rec, F_EVENT), SWITCH_EVENT))
		return hold(t, rec);
	if (rec->type == REC_SWITCH)
		TRY(follow_switch(t, rec));
	else if (rec->type == REC_SCHED)
		TRY(end_all_waits(t, record_u64(rec, F_TIME)));
	else if (rec->type == REC_EXIT)
		free_thread(idmap_remove(&t->threads, (uint64_t)record_i64(rec, F_TID)));
	return sink_put(t->next, rec);
}

void thinner_release(struct thinner *t)
{
	idmap_for_each(slot, &t->threads)
		free_thread(slot->value);
	idmap_release(&t->threads);
}
