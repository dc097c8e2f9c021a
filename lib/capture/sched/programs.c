/*
 * Throughout, R6 is the program's context and R7 the slot of the thread in
 * question. Each emit_*() may spoil R0 to R5.
 */
#include "capture/sched/programs.h"

#include <bpf/libbpf.h>

#include "capture/sched/budget.h"

/* The kernel's own numbers, which have not changed since before it had BTF. */
enum { PF_EXITING = 0x4, PF_IO_WORKER = 0x10, PF_WQ_WORKER = 0x20 };
enum { TIMER_SOFTIRQ = 1, SCHED_SOFTIRQ = 7 };
enum { TASK_DEAD = 0x80, TASK_NEW = 0x800 };

/* A message's size has 16 bits. Of a waker, only the innermost frames matter. */
enum { WAIT_COPY_MAX = 61 * STACK_CHUNK, WAKER_COPY_MAX = 8 * STACK_CHUNK };

_Static_assert(sizeof(struct stack_message) + WAIT_COPY_MAX < UINT16_MAX - 256,
	       "a sample has room for a message");

_Static_assert((int)PHASE_BLOCKED == TASK_ADOPTED && (int)PHASE_NONE == TASK_BORN,
	       "a slot starts in the right phase");

struct thread_slot {
	uint64_t phase;
	uint64_t began, since; /* the wait, and this phase of it; 0 counts as long ago */
	uint64_t sampled;
	int64_t until_pick[PHASES];
};

/* While an interrupt is handled, the current task has nothing to do with what happens. */
struct cpu_slot {
	uint32_t in_timer, in_irq, in_softirq; /* each a waker_kind, or 0 */
	uint32_t stack_due;		       /* the kernel's ID of the task that comes in */
};

/* Each CPU has one of each; a wake-up may interrupt the end of a wait. */
enum buffer { BUFFER_WAIT, BUFFER_WAKER, BUFFER_LIST, BUFFERS };

/* The programs' stack, below the word that the tracer uses. */
struct locals {
	struct sched_message message;
	uint32_t key, unused;
	uint64_t now, threshold;
	uint64_t the_tracers;
};

#define LOCAL_OFFSET(member) (offsetof(struct locals, member) - sizeof(struct locals))
#define LOCAL(member) \
	((struct bpf_memory){ FP, LOCAL_OFFSET(member), MEMBER(FP, struct locals, member).size })
#define SLOT(member) MEMBER(R7, struct thread_slot, member)
#define CPU(base, member) MEMBER(base, struct cpu_slot, member)
#define MESSAGE(member) MEMBER(R8, struct stack_message, member)

static struct bpf_memory task_member(struct sched_programs *p, enum bpf_register task,
				     const char *member)
{
	return tracer_member(&p->tracer, task, "task_struct", member);
}

/* R0 becomes the item of @array whose index is in R0. */
static void emit_lookup(struct assembler *a, int array)
{
	op_store(a, LOCAL(key), R0);
	op_map(a, R1, array);
	op_address(a, R2, FP, (int64_t)LOCAL_OFFSET(key));
	op_call(a, BPF_FUNC_map_lookup_elem);
	op_if(a, R0, BPF_JEQ, 0, THE_END);
}

/* R0 becomes this CPU's slot. */
static void emit_cpu(struct sched_programs *p)
{
	op_imm(&p->tracer.code, BPF_MOV, R0, 0);
	emit_lookup(&p->tracer.code, p->cpus);
}

/* R8 becomes this CPU's @buffer. */
static void emit_buffer(struct sched_programs *p, enum buffer buffer)
{
	struct assembler *a = &p->tracer.code;

	op_call(a, BPF_FUNC_get_smp_processor_id);
	op_imm(a, BPF_MUL, R0, BUFFERS);
	op_imm(a, BPF_ADD, R0, buffer);
	emit_lookup(a, p->buffers);
	op_reg(a, BPF_MOV, R8, R0);
}

/* R7 becomes the slot of @task, unless that is not profiled. */
static void emit_slot(struct sched_programs *p, enum bpf_register task, struct jump_label otherwise)
{
	tracer_emit_slot(&p->tracer, task);
	op_if(&p->tracer.code, R0, BPF_JEQ, 0, otherwise);
	op_reg(&p->tracer.code, BPF_MOV, R7, R0);
}

/* @reg becomes @bound, unless it passes @test against that. */
static void emit_bound(struct assembler *a, enum bpf_register reg, uint8_t test,
		       enum bpf_register bound)
{
	struct jump_label within = new_label(a);

	op_if_reg(a, reg, test, bound, within);
	op_reg(a, BPF_MOV, reg, bound);
	place_label(a, within);
}

/* Sets the locals `now` and `threshold`, as budget_threshold() does. */
static void emit_threshold(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;

	op_call(a, BPF_FUNC_ktime_get_ns);
	op_store(a, LOCAL(now), R0);
	op_imm(a, BPF_ADD, R0, STACK_ALLOWANCE);
	op_map_value(a, R1, p->budget);
	op_load(a, R1, MEMBER(R1, struct stack_budget, paid_at));
	emit_bound(a, R1, BPF_JGE, R0);
	op_reg(a, BPF_SUB, R1, R0);
	op_imm(a, BPF_RSH, R1, THRESHOLD_SHIFT);
	op_store(a, LOCAL(threshold), R1);
}

/* As budget_charge(). CPUs race for it, which at worst gives a stack away. */
static void emit_charge(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;

	op_map_value(a, R2, p->budget);
	op_load(a, R1, MEMBER(R2, struct stack_budget, paid_at));
	op_load(a, R0, LOCAL(now));
	emit_bound(a, R1, BPF_JGE, R0);
	op_imm(a, BPF_ADD, R1, STACK_PRICE);
	op_imm(a, BPF_MOV, R3, STACK_DEBT_MAX);
	op_reg(a, BPF_ADD, R0, R3);
	emit_bound(a, R1, BPF_JLE, R0);
	op_store(a, MEMBER(R2, struct stack_budget, paid_at), R1);
}

/* Goes to @to if the time since @start reaches the threshold. R1 becomes the one, R2 the other. */
static void emit_if_long(struct assembler *a, struct bpf_memory start, struct jump_label to)
{
	op_load(a, R1, LOCAL(now));
	op_load(a, R2, start);
	op_reg(a, BPF_SUB, R1, R2);
	op_load(a, R2, LOCAL(threshold));
	op_if_reg(a, R1, BPF_JGE, R2, to);
}

/* Counts the short phase in R9, which ends now, towards the next pick, and marks that. */
static void emit_count_down(struct assembler *a)
{
	const struct bpf_memory left = MEMBER(R4, struct thread_slot, until_pick[0]);
	struct jump_label not_yet = new_label(a);

	op_reg(a, BPF_MOV, R4, R9);
	op_imm(a, BPF_AND, R4, PHASES - 1);
	op_imm(a, BPF_MUL, R4, sizeof(int64_t));
	op_reg(a, BPF_ADD, R4, R7);
	op_load(a, R3, left);
	op_load(a, R1, SLOT(since));
	op_reg(a, BPF_ADD, R3, R1);
	op_load(a, R1, LOCAL(now));
	op_reg(a, BPF_SUB, R3, R1);
	op_if(a, R3, BPF_JSGE, 0, not_yet);

	op_load(a, R1, LOCAL(threshold));
	op_reg(a, BPF_ADD, R3, R1);
	op_imm(a, BPF_MOV, R1, 1);
	op_reg(a, BPF_LSH, R1, R9);
	op_load(a, R2, SLOT(sampled));
	op_reg(a, BPF_OR, R2, R1);
	op_store(a, SLOT(sampled), R2);
	place_label(a, not_yet);
	op_store(a, left, R3);
}

/* Puts the user's registers of @task into the message. */
static void emit_registers(struct assembler *a, enum bpf_register task)
{
	op_reg(a, BPF_MOV, R1, task);
	op_call(a, BPF_FUNC_task_pt_regs);
	op_reg(a, BPF_MOV, R3, R0);
	op_address(a, R1, R8, offsetof(struct stack_message, regs));
	op_imm(a, BPF_MOV, R2, (int64_t)(arch_of_host()->pt_regs.words * sizeof(uint64_t)));
	op_call(a, BPF_FUNC_probe_read_kernel);
}

/* Says in the message who the task in R9 is, and what its registers are. Spoils R7. */
static void emit_sleeper(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;

	tracer_emit_tid(&p->tracer, R9);
	op_store(a, MESSAGE(head.tid), R0);
	op_load(a, R7, task_member(p, R9, "group_leader"));
	tracer_emit_tid(&p->tracer, R7);
	op_store(a, MESSAGE(pid), R0);
	emit_registers(a, R9);
}

/* Puts the kernel stack of @task there. That of one that is not running has no frames of ours. */
static void emit_kernel_stack(struct assembler *a, enum bpf_register task)
{
	op_reg(a, BPF_MOV, R1, task);
	op_address(a, R2, R8, offsetof(struct stack_message, kernel));
	op_imm(a, BPF_MOV, R3, KERNEL_FRAMES_MAX * sizeof(uint64_t));
	op_imm(a, BPF_MOV, R4, 0);
	op_call(a, BPF_FUNC_get_task_stack);
	op_store(a, MESSAGE(kernel_bytes), R0);
}

static void emit_user_frames(struct assembler *a)
{
	op_reg(a, BPF_MOV, R1, R6);
	op_address(a, R2, R8, offsetof(struct stack_message, user));
	op_imm(a, BPF_MOV, R3, USER_FRAMES_MAX * sizeof(uint64_t));
	op_imm(a, BPF_MOV, R4, BPF_F_USER_STACK);
	op_call(a, BPF_FUNC_get_stack);
	op_store(a, MESSAGE(user_bytes), R0);
}

/* Whole chunks, the first holding the stack pointer, while there are any. R9 counts the bytes. */
static void emit_copy(struct assembler *a, size_t bytes)
{
	const struct arch *arch = arch_of_host();
	struct bpf_memory sp = MESSAGE(regs[0]);
	struct jump_label done = new_label(a);

	sp.offset += (size_t)arch->pt_regs.word_of[arch->sp] * sizeof(uint64_t);
	op_load(a, R7, sp);
	op_imm(a, BPF_AND, R7, -STACK_CHUNK);
	for (size_t at = 0; at < bytes; at += STACK_CHUNK) {
		op_address(a, R1, R8, (int64_t)(sizeof(struct stack_message) + at));
		op_imm(a, BPF_MOV, R2, STACK_CHUNK);
		op_address(a, R3, R7, (int64_t)at);
		op_call(a, BPF_FUNC_probe_read_user);
		op_if(a, R0, BPF_JNE, 0, done);
		op_imm(a, BPF_ADD, R9, STACK_CHUNK);
	}
	place_label(a, done);
}

static size_t copy_size(const struct sched_programs *p)
{
	size_t wanted = align_up(p->depth.copy, STACK_CHUNK) + STACK_CHUNK;

	return p->depth.copy ? MIN(wanted, WAIT_COPY_MAX) : 0;
}

/* Completes the message with the user's stack of the current task, and sends it. */
static void emit_send_stack(struct sched_programs *p, size_t copy)
{
	struct assembler *a = &p->tracer.code;

	op_call(a, BPF_FUNC_get_current_task_btf);
	emit_registers(a, R0);
	if (p->depth.frames)
		emit_user_frames(a);
	op_imm(a, BPF_MOV, R9, sizeof(struct stack_message));
	emit_copy(a, copy);
	op_reg(a, BPF_MOV, R4, R8);
	op_reg(a, BPF_MOV, R5, R9);
	tracer_emit_send(&p->tracer, R6);
}

static void emit_switch_out(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;
	struct jump_label done = new_label(a);

	op_load(a, R8, ARGUMENT(R6, 1));
	emit_slot(p, R8, done);
	op_call(a, BPF_FUNC_ktime_get_ns);
	op_store(a, SLOT(began), R0);
	op_store(a, SLOT(since), R0);
	op_store_imm(a, SLOT(sampled), 0);

	op_store_imm(a, SLOT(phase), PHASE_PREEMPTED);
	op_load(a, R1, ARGUMENT(R6, 0));
	op_if(a, R1, BPF_JNE, 0, done);
	op_load(a, R1, task_member(p, R8, "__state"));
	op_if(a, R1, BPF_JEQ, 0, done);
	op_store_imm(a, SLOT(phase), PHASE_BLOCKED);
	place_label(a, done);
}

/* Ends the wait. If that is worth a stack it begins the message, and otherwise the program ends. */
static void emit_end_wait(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;
	struct jump_label first_wait = new_label(a), long_wait = new_label(a), due = new_label(a);

	op_load(a, R9, SLOT(phase));
	op_store_imm(a, SLOT(phase), PHASE_NONE);
	emit_threshold(p);
	op_if(a, R9, BPF_JEQ, PHASE_NONE, first_wait);
	emit_if_long(a, SLOT(began), long_wait);
	emit_count_down(a);
	op_load(a, R1, SLOT(sampled));
	op_if(a, R1, BPF_JEQ, 0, THE_END);
	emit_if_long(a, SLOT(began), long_wait);
	op_reg(a, BPF_DIV, R2, R1);
	op_reg(a, BPF_MOV, R9, R2);
	op_goto(a, due);

	/* Nothing has timed the first wait of a new thread, so it gets a stack while all do. */
	place_label(a, first_wait);
	op_load(a, R9, LOCAL(threshold));
	op_if(a, R9, BPF_JEQ, 0, due);
	op_goto(a, THE_END);

	place_label(a, long_wait);
	op_store_imm(a, SLOT(sampled), 0);
	op_imm(a, BPF_MOV, R9, 1);

	place_label(a, due);
	emit_charge(p);
	emit_buffer(p, BUFFER_WAIT);
	op_store_imm(a, MESSAGE(head.kind), MESSAGE_WAIT);
	op_store(a, MESSAGE(waits), R9);
	op_load(a, R1, SLOT(sampled));
	op_store(a, MESSAGE(sampled), R1);
}

/* The task's memory is not yet current, so the message has to wait for emit_resume(). */
static void emit_switch_in(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;

	op_load(a, R8, ARGUMENT(R6, 2));
	emit_slot(p, R8, THE_END);
	emit_end_wait(p);
	op_load(a, R9, ARGUMENT(R6, 2));
	emit_kernel_stack(a, R9);
	emit_cpu(p);
	op_load(a, R1, task_member(p, R9, "pid"));
	op_store(a, CPU(R0, stack_due), R1);
}

static void attach_switch(struct sched_programs *p)
{
	op_reg(&p->tracer.code, BPF_MOV, R6, R1);
	emit_switch_out(p);
	emit_switch_in(p);
	tracer_on_tracepoint(&p->tracer, "sched_switch");
}

/*
 * Some kernels run no program while certain tasks are current, so a switch from one of them goes
 * unseen. The wait then ends here, without its kernel stack, which by now has frames of ours.
 */
static void emit_end_unseen_wait(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;

	op_call(a, BPF_FUNC_get_current_task_btf);
	emit_slot(p, R0, THE_END);
	op_load(a, R1, SLOT(phase));
	op_if(a, R1, BPF_JEQ, PHASE_NONE, THE_END);
	emit_end_wait(p);
	op_store_imm(a, MESSAGE(kernel_bytes), 0);
}

static void emit_resume(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;
	struct jump_label not_begun = new_label(a), begun = new_label(a);

	op_reg(a, BPF_MOV, R6, R1);
	emit_cpu(p);
	op_load(a, R9, CPU(R0, stack_due));
	op_if(a, R9, BPF_JEQ, 0, not_begun);
	op_store_imm(a, CPU(R0, stack_due), 0);
	op_call(a, BPF_FUNC_get_current_task_btf);
	op_load(a, R1, task_member(p, R0, "pid"));
	op_if_reg(a, R1, BPF_JEQ, R9, begun);
	place_label(a, not_begun);
	emit_end_unseen_wait(p);
	place_label(a, begun);
	emit_buffer(p, BUFFER_WAIT);
	emit_send_stack(p, copy_size(p));
}

/* Where a task first runs after a switch. The tracepoint is new in Linux 6.16. */
static bool attach_resume(struct sched_programs *p)
{
	struct error *err;

	emit_resume(p);
	tracer_on_tracepoint(&p->tracer, "sched_exit_tp");
	err = tracer_error(&p->tracer);
	if (err) {
		error_free(err);
		emit_resume(p);
		tracer_on_function(&p->tracer, "__perf_event_task_sched_in");
		err = tracer_error(&p->tracer);
	}
	error_free(err);
	return !err;
}

/* R9 becomes the kind of the waker. Goes to @profiled if that is a task that we may look into. */
static void emit_waker_kind(struct sched_programs *p, struct jump_label profiled)
{
	struct assembler *a = &p->tracer.code;
	struct jump_label known = new_label(a);

	emit_cpu(p);
	op_load(a, R9, CPU(R0, in_timer));
	op_if(a, R9, BPF_JNE, 0, known);
	op_load(a, R9, CPU(R0, in_irq));
	op_if(a, R9, BPF_JNE, 0, known);
	op_load(a, R9, CPU(R0, in_softirq));
	op_if(a, R9, BPF_JNE, 0, known);

	op_call(a, BPF_FUNC_get_current_task_btf);
	op_load(a, R1, task_member(p, R0, "flags"));
	op_imm(a, BPF_MOV, R9, WAKER_IO);
	op_if(a, R1, BPF_JSET, PF_IO_WORKER | PF_WQ_WORKER, known);
	op_imm(a, BPF_MOV, R9, WAKER_EXIT);
	op_if(a, R1, BPF_JSET, PF_EXITING, known);
	op_imm(a, BPF_MOV, R9, WAKER_TASK);
	tracer_emit_slot(&p->tracer, R0);
	op_if(a, R0, BPF_JNE, 0, profiled);
	place_label(a, known);
}

/* Ends the blocked phase, and goes to @untold unless the waker is wanted. */
static void emit_wake(struct sched_programs *p, struct jump_label untold)
{
	struct assembler *a = &p->tracer.code;
	struct jump_label long_wait = new_label(a), either = new_label(a);

	op_load(a, R9, SLOT(phase));
	op_if(a, R9, BPF_JNE, PHASE_BLOCKED, untold);
	op_store_imm(a, SLOT(phase), PHASE_RUNNABLE);
	emit_threshold(p);
	emit_if_long(a, SLOT(began), long_wait);
	emit_count_down(a);
	op_goto(a, either);

	/* It stays long, should the threshold rise before the thread runs. */
	place_label(a, long_wait);
	op_store_imm(a, SLOT(began), 0);
	op_store_imm(a, SLOT(sampled), 1 << PHASE_BLOCKED);

	place_label(a, either);
	op_load(a, R1, LOCAL(now));
	op_store(a, SLOT(since), R1);
	op_load(a, R1, SLOT(sampled));
	op_if(a, R1, BPF_JEQ, 0, untold);
}

/* Sends the registers of the thread that is being woken, which hold the lock that it slept on. */
static void emit_send_lock(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;

	emit_buffer(p, BUFFER_WAKER);
	op_store_imm(a, MESSAGE(head.kind), MESSAGE_LOCK);
	op_load(a, R9, ARGUMENT(R6, 0));
	emit_sleeper(p);
	op_reg(a, BPF_MOV, R4, R8);
	op_imm(a, BPF_MOV, R5, offsetof(struct stack_message, kernel));
	tracer_emit_send(&p->tracer, R6);
}

static void attach_waking(struct sched_programs *p, bool with_locks)
{
	struct assembler *a = &p->tracer.code;
	struct jump_label brief = new_label(a), with_stack = new_label(a);

	op_reg(a, BPF_MOV, R6, R1);
	op_load(a, R8, ARGUMENT(R6, 0));
	emit_slot(p, R8, THE_END);
	tracer_emit_tid(&p->tracer, R8);
	op_store(a, LOCAL(message.tid), R0);
	op_store_imm(a, LOCAL(message.kind), MESSAGE_WAKEUP);
	op_store_imm(a, LOCAL(message.waker), WAKER_UNTOLD);
	emit_wake(p, brief);
	if (with_locks)
		emit_send_lock(p);
	emit_waker_kind(p, with_stack);
	op_store(a, LOCAL(message.waker), R9);

	place_label(a, brief);
	op_address(a, R4, FP, (int64_t)LOCAL_OFFSET(message));
	op_imm(a, BPF_MOV, R5, sizeof(struct sched_message));
	tracer_emit_send(&p->tracer, R6);
	op_goto(a, THE_END);

	place_label(a, with_stack);
	emit_buffer(p, BUFFER_WAKER);
	op_load(a, R1, LOCAL(message.tid));
	op_store(a, MESSAGE(head.tid), R1);
	op_store_imm(a, MESSAGE(head.kind), MESSAGE_WAKEUP);
	op_store_imm(a, MESSAGE(head.waker), WAKER_TASK);
	emit_send_stack(p, MIN(copy_size(p), WAKER_COPY_MAX));
	tracer_on_tracepoint(&p->tracer, "sched_waking");
}

static void attach_flag(struct sched_programs *p, const char *tracepoint, struct bpf_memory flag,
			int value)
{
	emit_cpu(p);
	op_store_imm(&p->tracer.code, flag, value);
	tracer_on_tracepoint(&p->tracer, tracepoint);
}

static void attach_softirq(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;

	op_load(a, R6, ARGUMENT(R1, 0));
	emit_cpu(p);
	op_store_imm(a, CPU(R0, in_softirq), WAKER_TIMER);
	op_if(a, R6, BPF_JEQ, TIMER_SOFTIRQ, THE_END);
	op_store_imm(a, CPU(R0, in_softirq), WAKER_IO);
	op_if(a, R6, BPF_JLT, SCHED_SOFTIRQ, THE_END);
	op_store_imm(a, CPU(R0, in_softirq), WAKER_OTHER);
	tracer_on_tracepoint(&p->tracer, "softirq_entry");
}

/* The exits come first, so that no flag is left set. */
static void attach_interrupts(struct sched_programs *p)
{
	attach_flag(p, "hrtimer_expire_exit", CPU(R0, in_timer), 0);
	attach_flag(p, "irq_handler_exit", CPU(R0, in_irq), 0);
	attach_flag(p, "softirq_exit", CPU(R0, in_softirq), 0);
	attach_flag(p, "hrtimer_expire_entry", CPU(R0, in_timer), WAKER_TIMER);
	attach_flag(p, "irq_handler_entry", CPU(R0, in_irq), WAKER_IO);
	attach_softirq(p);
}

static int load_sleepers(struct sched_programs *p)
{
	struct assembler *a = &p->tracer.code;
	struct jump_label known = new_label(a);

	op_reg(a, BPF_MOV, R6, R1);
	op_load(a, R9, ARGUMENT(R6, 1));
	op_if(a, R9, BPF_JEQ, 0, THE_END);
	emit_slot(p, R9, THE_END);
	op_load(a, R1, task_member(p, R9, "on_cpu"));
	op_if(a, R1, BPF_JNE, 0, THE_END);
	op_load(a, R7, task_member(p, R9, "__state"));
	op_if(a, R7, BPF_JSET, TASK_DEAD | TASK_NEW, THE_END);

	emit_buffer(p, BUFFER_LIST);
	op_store_imm(a, MESSAGE(head.kind), MESSAGE_ASLEEP);
	op_if(a, R7, BPF_JNE, 0, known);
	op_store_imm(a, MESSAGE(head.kind), MESSAGE_PREEMPTED);
	place_label(a, known);
	emit_sleeper(p);
	emit_kernel_stack(a, R9);

	op_load(a, R1, ARGUMENT(R6, 0));
	op_load(a, R1, tracer_member(&p->tracer, R1, "bpf_iter_meta", "seq"));
	op_reg(a, BPF_MOV, R2, R8);
	op_imm(a, BPF_MOV, R3, offsetof(struct stack_message, user));
	op_call(a, BPF_FUNC_seq_write);
	return tracer_load_iterator(&p->tracer);
}

struct error *sched_programs_open(struct sched_programs *p, const pidvec *pids)
{
	struct tracer *t = &p->tracer;
	bool wished = p->stacks_waits;

	tracer_open(t, pids, sizeof(struct thread_slot));
	p->budget = tracer_array(t, BPF_MAP_TYPE_ARRAY, sizeof(struct stack_budget), 1);
	p->cpus = tracer_array(t, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(struct cpu_slot), 1);
	p->buffers =
		tracer_array(t, BPF_MAP_TYPE_ARRAY, sizeof(struct stack_message) + copy_size(p),
			     BUFFERS * (size_t)MAX(libbpf_num_possible_cpus(), 1));
	p->sleepers = load_sleepers(p);
	attach_interrupts(p);
	attach_switch(p);
	TRY(tracer_error(t));
	p->stacks_waits = wished && attach_resume(p);

	/* The stacks that the kernel takes instead do not say which system call a thread is in. */
	attach_waking(p, wished && !p->stacks_waits);
	return tracer_error(t);
}

struct error *sched_programs_list(struct sched_programs *p, struct buf *out)
{
	tracer_iterate(&p->tracer, p->sleepers, 0, out);
	return tracer_error(&p->tracer);
}
