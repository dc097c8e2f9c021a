#include "capture/sched/messages.h"

#include "base/clock.h"
#include "task/schedule.h"

static struct addrs frames_of(const uint64_t *frames, int32_t bytes)
{
	return (struct addrs){ frames, (size_t)MAX(bytes, 0) / sizeof(*frames) };
}

static void set_stack(struct task_stack *s, const struct stack_message *m)
{
	task_stack_take_registers(s, m->regs);
	s->kernel = frames_of(m->kernel, m->kernel_bytes);
}

/* The ring pads a message, and does not align it. */
static void take_stack(struct task_stack *s, struct stack_message *m, struct str raw)
{
	size_t copied = (raw.len - sizeof(*m)) / STACK_CHUNK * STACK_CHUNK, below;

	memcpy(m, raw.ptr, sizeof(*m));
	set_stack(s, m);
	s->user = frames_of(m->user, m->user_bytes);
	below = MIN(s->sp % STACK_CHUNK, copied);
	s->memory = (struct str){ raw.ptr + sizeof(*m) + below, copied - below };
}

static void begin_record(struct record *rec, enum record_type type, const struct record *carrier)
{
	record_init(rec, type);
	record_copy_field(rec, carrier, F_TIME);
}

static void set_task(struct record *rec, const struct record *carrier)
{
	record_copy_field(rec, carrier, F_CPU);
	record_copy_field(rec, carrier, F_PID);
	record_copy_field(rec, carrier, F_TID);
}

static struct error *put_wakeup(const struct record *carrier, struct sched_message head,
				struct task_stack *stack, struct sink out)
{
	static const char *const names[] = {
		[WAKER_TASK] = "unknown", [WAKER_EXIT] = "exit",     [WAKER_TIMER] = "timer",
		[WAKER_IO] = "io",	  [WAKER_OTHER] = "unknown",
	};
	int64_t tid = record_i64(carrier, F_TID);
	struct record rec;

	begin_record(&rec, REC_WAKEUP, carrier);
	record_set_i64(&rec, F_WOKEN, head.tid);
	if ((head.waker == WAKER_TASK || head.waker == WAKER_EXIT) && tid > 0)
		record_set_i64(&rec, F_WAKERTID, tid);
	if (stack && stack->sp && tid > 0) {
		set_task(&rec, carrier);
		task_stack_describe(stack, &rec);
	} else if (head.waker < ARRAY_SIZE(names)) {
		record_set_text(&rec, F_WAKER, names[head.waker]);
	}
	return sink_put(out, &rec);
}

static struct str list_phases(uint32_t phases, struct buf *out)
{
	static const enum thread_state states[PHASES] = {
		[PHASE_BLOCKED] = THREAD_BLOCKED,
		[PHASE_NONE] = THREAD_RUNNING,
		[PHASE_RUNNABLE] = THREAD_RUNNABLE,
		[PHASE_PREEMPTED] = THREAD_PREEMPTED,
	};

	for (size_t i = 0; i < PHASES; i++)
		if (phases >> i & 1)
			list_add(out, str_from(thread_state_name(states[i])));
	return buf_str(out);
}

static struct error *put_wait(const struct record *carrier, const struct stack_message *m,
			      struct task_stack *stack, struct sink out)
{
	struct buf phases = { 0 };
	struct record rec;
	struct error *err;

	begin_record(&rec, REC_SAMPLE, carrier);
	set_task(&rec, carrier);
	record_set_text(&rec, F_EVENT, SWITCH_EVENT);
	record_set_u64(&rec, F_PERIOD, MAX(m->waits, 1));
	record_set_text(&rec, F_DIR, "in");
	if (m->sampled)
		record_set_str(&rec, F_SAMPLED, list_phases(m->sampled, &phases));

	/* A new thread's stack is empty, whatever the code that it starts in may think. */
	if (!m->waits && record_i64(carrier, F_PID) != record_i64(carrier, F_TID))
		stack->memory.len = stack->user.len = 0;
	task_stack_describe(stack, &rec);
	task_stack_describe_lock(stack, &rec);
	err = phases.failed ? error_nomem() : sink_put(out, &rec);
	buf_release(&phases);
	return err;
}

static void begin_sleeper(struct record *rec, enum record_type type, const struct stack_message *m,
			  uint64_t time)
{
	record_init(rec, type);
	record_set_u64(rec, F_TIME, time);
	record_set_i64(rec, F_PID, m->pid);
	record_set_i64(rec, F_TID, m->head.tid);
}

static struct error *put_lock(const struct record *carrier, const struct stack_message *m,
			      struct task_stack *stack, struct sink out)
{
	struct record rec;

	begin_sleeper(&rec, REC_SCHEDSTAT, m, record_u64(carrier, F_TIME));
	task_stack_take_registers(stack, m->regs);
	task_stack_describe_lock(stack, &rec);
	return record_has(&rec, F_FUTEX) ? sink_put(out, &rec) : NULL;
}

struct error *put_sched_message(const struct record *carrier, struct task_stack *scratch,
				struct sink out)
{
	struct str raw = record_str(carrier, F_RAW);
	struct stack_message m;

	if (raw.len < sizeof(m.head))
		return NULL;
	if (raw.len < sizeof(m)) {
		memcpy(&m, raw.ptr, raw.len);
		return m.head.kind == MESSAGE_LOCK ? put_lock(carrier, &m, scratch, out) :
						     put_wakeup(carrier, m.head, NULL, out);
	}
	take_stack(scratch, &m, raw);
	return m.head.kind == MESSAGE_WAKEUP ? put_wakeup(carrier, m.head, scratch, out) :
					       put_wait(carrier, &m, scratch, out);
}

static struct error *put_sleeper(const struct stack_message *m, uint64_t time,
				 const struct stack_depth *depth, struct task_stack *stack,
				 struct sink out)
{
	bool asleep = m->head.kind == MESSAGE_ASLEEP;
	struct record rec;

	begin_sleeper(&rec, REC_SCHEDSTAT, m, time);
	record_set_text(&rec, F_STATE,
			thread_state_name(asleep ? THREAD_BLOCKED : THREAD_PREEMPTED));
	TRY(sink_put(out, &rec));
	if (!depth)
		return NULL;
	set_stack(stack, m);
	task_stack_read(stack, (pid_t)m->head.tid, *depth);
	begin_sleeper(&rec, REC_SAMPLE, m, time);
	record_set_text(&rec, F_EVENT, SWITCH_EVENT);
	record_set_u64(&rec, F_PERIOD, 1);
	task_stack_describe(stack, &rec);
	task_stack_describe_lock(stack, &rec);
	return sink_put(out, &rec);
}

struct error *put_sleepers(struct sched_programs *p, bool with_stacks, struct task_stack *scratch,
			   struct sink out)
{
	const size_t size = offsetof(struct stack_message, user);
	uint64_t time = clock_now();
	struct buf list = { 0 };
	struct error *err = sched_programs_list(p, &list);

	for (size_t at = 0; !err && at + size <= list.len; at += size) {
		struct stack_message m;

		memcpy(&m, list.data + at, size);
		err = put_sleeper(&m, time, with_stacks ? &p->depth : NULL, scratch, out);
	}
	buf_release(&list);
	return err;
}
