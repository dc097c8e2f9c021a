#include "capture/sched/poller.h"

#include "base/clock.h"
#include "capture/proc.h"
#include "task/schedule.h"

/* A look takes about 15 microseconds, and a turn comes every 10 milliseconds. */
enum { LOOKS_PER_TURN = 64, FRESH_STACKS_PER_TURN = 8 };

/* A sleeper is left alone for this share of the time that it has slept. */
enum { REST_DIVISOR = 32 };

struct polled_thread {
	pid_t pid, tid;
	uint64_t due;
	uint64_t arrivals, unchanged_since; /* how often it had got a CPU at the last look */
	bool examined;			    /* in the sleep that it is in */
	bool has_kernel_stacks;
	bool gone;
};

static struct error *add_thread(struct poller *p, pid_t pid, pid_t tid, struct polled_thread **out)
{
	struct polled_thread *thread =
		vec_reserve(&p->threads, 1) ?
			idmap_value(&p->by_tid, (uint64_t)tid, sizeof(*thread)) :
			NULL;

	if (!thread)
		return error_nomem();
	if (!thread->tid)
		p->threads.items[p->threads.len++] = thread;
	thread->pid = pid;
	thread->tid = tid;
	thread->due = 0;
	thread->gone = false;
	*out = thread;
	return NULL;
}

struct error *poller_add_process(struct poller *p, pid_t pid)
{
	struct polled_thread *thread;
	pidvec tids = { 0 };
	struct error *err = proc_threads(pid, &tids) ? NULL : error_nomem();

	vec_for_each(tid, &tids)
		if (!err)
			err = add_thread(p, pid, *tid, &thread);
	vec_release(&tids);
	return err;
}

struct error *poller_follow(struct poller *p, const struct record *rec)
{
	bool is_stack = rec->type == REC_SAMPLE && str_is(record_str(rec, F_EVENT), SWITCH_EVENT);
	pid_t tid = (pid_t)record_i64(rec, F_TID);
	struct polled_thread *thread;

	if (tid <= 0 || !(is_stack || rec->type == REC_SWITCH || rec->type == REC_EXIT))
		return NULL;
	TRY(add_thread(p, (pid_t)record_i64(rec, F_PID), tid, &thread));
	thread->gone = rec->type == REC_EXIT;

	/* A stack from the kernel is better than ours, and all its waits will have one. */
	if (is_stack && record_has(rec, F_CPU))
		thread->has_kernel_stacks = true;
	return NULL;
}

/* /proc calls a thread running whether it has a CPU or not. */
static enum thread_state read_state(const struct polled_thread *thread)
{
	char letter = proc_state(thread->tid);

	if (strchr("ZX", letter))
		return THREAD_EXITED;
	return letter == 'R' ? THREAD_RUNNING : THREAD_BLOCKED;
}

static void begin_record(struct record *rec, enum record_type type,
			 const struct polled_thread *thread, uint64_t time)
{
	record_init(rec, type);
	record_set_u64(rec, F_TIME, time);
	record_set_i64(rec, F_PID, thread->pid);
	record_set_i64(rec, F_TID, thread->tid);
}

/* If the thread has run meanwhile, what was read may be part one stack and part another. */
static struct error *put_stack(struct poller *p, struct polled_thread *thread, uint64_t time)
{
	struct record rec;

	task_stack_read(&p->stack, thread->tid, *p->depth);
	if (proc_schedstat(thread->tid).arrivals != thread->arrivals)
		return NULL;
	begin_record(&rec, REC_SAMPLE, thread, time);
	record_set_text(&rec, F_EVENT, SWITCH_EVENT);
	record_set_u64(&rec, F_PERIOD, 1);
	task_stack_describe(&p->stack, &rec);
	return sink_put(p->out, &rec);
}

/* Once for each sleep. A thread that sleeps often must share a few with the others like it. */
static bool look_closer(struct poller *p, struct polled_thread *thread, bool is_fresh)
{
	if (thread->examined || (is_fresh && !p->stacks_left))
		return false;
	p->stacks_left -= is_fresh;
	thread->examined = true;
	return proc_read(thread->tid, "syscall", &p->text) &&
	       task_stack_parse_syscall(&p->stack, buf_str(&p->text));
}

static struct error *look(struct poller *p, struct polled_thread *thread, bool started)
{
	uint64_t now = clock_now();
	enum thread_state state = read_state(thread);
	struct schedstat stat = proc_schedstat(thread->tid);
	struct record rec;
	bool is_fresh, has_registers;

	thread->gone = state == THREAD_EXITED;
	if (thread->gone)
		return NULL;
	begin_record(&rec, REC_SCHEDSTAT, thread, now);
	if (stat.arrivals)
		record_set_u64(&rec, F_DELAY, stat.queued);
	if (!started)
		return sink_put(p->out, &rec);

	is_fresh = stat.arrivals != thread->arrivals || !thread->unchanged_since;
	if (is_fresh) {
		thread->arrivals = stat.arrivals;
		thread->unchanged_since = now;
		thread->examined = false;
	}
	thread->due = now + (now - thread->unchanged_since) / REST_DIVISOR;
	record_set_text(&rec, F_STATE, thread_state_name(state));
	has_registers = state == THREAD_BLOCKED && look_closer(p, thread, is_fresh);
	if (has_registers)
		task_stack_describe_lock(&p->stack, &rec);
	TRY(sink_put(p->out, &rec));
	if (has_registers && p->depth && !thread->has_kernel_stacks)
		return put_stack(p, thread, now);
	return NULL;
}

static void forget_the_gone(struct poller *p)
{
	size_t kept = 0;

	vec_for_each(thread, &p->threads) {
		if ((*thread)->gone)
			free(idmap_remove(&p->by_tid, (uint64_t)(*thread)->tid));
		else
			p->threads.items[kept++] = *thread;
	}
	p->threads.len = kept;
}

struct error *poller_turn(struct poller *p)
{
	uint64_t now = clock_now();
	size_t looks = 0;

	forget_the_gone(p);
	p->stacks_left = FRESH_STACKS_PER_TURN;
	for (size_t i = 0; i < p->threads.len && looks < LOOKS_PER_TURN; i++) {
		struct polled_thread *thread = p->threads.items[p->next++ % p->threads.len];

		if (thread->due > now)
			continue;
		looks++;
		TRY(look(p, thread, true));
	}
	return NULL;
}

struct error *poller_look_at_all(struct poller *p, bool started)
{
	forget_the_gone(p);
	p->stacks_left = SIZE_MAX;
	for (size_t i = 0; i < p->threads.len; i++) {
		p->threads.items[i]->examined = false;
		TRY(look(p, p->threads.items[i], started));
	}
	return NULL;
}

void poller_release(struct poller *p)
{
	vec_for_each(thread, &p->threads)
		free(*thread);
	vec_release(&p->threads);
	idmap_release(&p->by_tid);
	buf_release(&p->text);
	task_stack_release(&p->stack);
}
