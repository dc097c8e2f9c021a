#include "capture/sched/task-stack.h"

#include <sys/syscall.h>

#include "capture/proc.h"
#include "stream/stack-cut.h"

static uint64_t register_of(const struct task_stack *s, unsigned reg)
{
	return s->pt_regs[arch_of_host()->pt_regs.word_of[reg]];
}

static bool is_32_bit(const struct task_stack *s)
{
	const struct pt_regs_layout *layout = s->pt_regs ? &arch_of_host()->pt_regs : NULL;

	return layout && layout->is_32_bit && layout->is_32_bit(s->pt_regs);
}

void task_stack_take_registers(struct task_stack *s, const uint64_t *pt_regs)
{
	const struct arch *arch = arch_of_host();

	s->pt_regs = pt_regs;
	s->sp = register_of(s, arch->sp);
	s->ip = register_of(s, arch->pc);
	s->lock = arch->pt_regs.futex(pt_regs);
}

/* The call's number, then unless that is -1 its six arguments, then sp and ip. */
bool task_stack_parse_syscall(struct task_stack *s, struct str text)
{
	uint64_t words[8];
	size_t count = 0;
	struct str word;
	int64_t call;

	if (!str_word(&text, &word) || !parse_i64(word, &call))
		return false;
	while (count < ARRAY_SIZE(words) && str_word(&text, &word) &&
	       parse_hex(word, &words[count]))
		count++;
	if (count < 2)
		return false;
	s->pt_regs = NULL;
	s->sp = words[count - 2];
	s->ip = words[count - 1];
	s->lock = call == SYS_futex ? words[0] : 0;
	s->kernel.len = 0;
	return true;
}

static size_t walk_frames(struct task_stack *s, pid_t tid)
{
	const struct arch *arch = arch_of_host();
	uint64_t floor = s->sp, at = register_of(s, arch->fp), frame[2];
	size_t count = 1;

	for (; count < USER_FRAMES_MAX && at >= floor; at = frame[0]) {
		floor = at + sizeof(frame);
		if (proc_memory(tid, (struct addrs){ &at, 1 }, sizeof(frame), frame) <
			    sizeof(frame) ||
		    !frame[1])
			break;
		s->walked[count++] = arch_return_address(arch, frame[1], s->sp);
	}
	return count;
}

void task_stack_read(struct task_stack *s, pid_t tid, struct stack_depth depth)
{
	char *copy = depth.copy ? buf_reserve(&s->copy, depth.copy) : NULL;

	s->walked[0] = s->ip;
	s->user.at = s->walked;
	s->user.len = depth.frames && s->pt_regs && !is_32_bit(s) ? walk_frames(s, tid) : 1;
	s->memory.ptr = copy;
	s->memory.len = copy ? proc_memory(tid, (struct addrs){ &s->sp, 1 }, depth.copy, copy) : 0;
}

/* Copies are asked for only on a processor that we know. */
static void describe_copy(struct task_stack *s, struct record *rec)
{
	const struct arch *arch = arch_of_host();
	uint64_t mask = 0;
	size_t count = 0;

	for (size_t bit = 0; bit < arch->nperf; bit++) {
		unsigned reg = (unsigned)arch->from_perf[bit];

		if (reg == arch->sp || reg == arch->pc)
			s->perf_regs[count++] = reg == arch->sp ? s->sp : s->ip;
		else if (reg < REGS_MAX && s->pt_regs)
			s->perf_regs[count++] = register_of(s, reg);
		else
			continue;
		mask |= UINT64_C(1) << bit;
	}
	if (is_32_bit(s))
		record_set_u64(rec, F_ABI, 32);
	record_set_u64(rec, F_REGMASK, mask);
	record_set_addrs(rec, F_REGS, s->perf_regs, count);
	record_set_str(rec, F_USTACK, s->memory);
}

void task_stack_describe(struct task_stack *s, struct record *rec)
{
	uint64_t *end = s->joined + ARRAY_SIZE(s->joined), *root = end;
	bool has_user = s->ip;

	for (size_t i = 0; i < s->kernel.len; i++)
		*--root = s->kernel.at[i];
	if (has_user)
		*--root = s->ip;
	for (size_t i = 1; has_user && i < s->user.len; i++)
		*--root = s->user.at[i];
	if (root == end)
		return;
	record_set_addrs(rec, F_STACK, root, (size_t)(end - root));
	if (has_user && s->memory.len)
		describe_copy(s, rec);
	if (s->user.len == USER_FRAMES_MAX)
		record_set_cut(rec, CUT_DEPTH);
	else if (!s->pt_regs && !s->memory.len)
		record_set_cut(rec, CUT_UNEXPLAINED);
	if (rec->type != REC_SAMPLE)
		return;
	record_set_u64(rec, F_IP, end[-1]);
	record_set_text(rec, F_MODE, s->kernel.len ? "kernel" : "user");
	if (s->kernel.len)
		record_set_u64(rec, F_KDEPTH, s->kernel.len);
}

void task_stack_describe_lock(struct task_stack *s, struct record *rec)
{
	if (s->lock)
		record_set_str(rec, F_FUTEX, str_span(s->futex, format_hex(s->futex, s->lock)));
}

void task_stack_release(struct task_stack *s)
{
	buf_release(&s->copy);
}
