#include "capture/sched/task-stack.h"

#include <sys/syscall.h>
#include <sys/uio.h>

#include "stream/stack-cut.h"

#if defined(__x86_64__)
enum { PT_REGS_IP = 16, PT_REGS_FP = 4, PT_REGS_SYSCALL = 15, PT_REGS_ARG = 14 };
enum { PERF_SP = 7, PERF_IP = 8 };

/* Where pt_regs has each of STACK_COPY_REGS. */
static size_t word_of_register(unsigned number)
{
	static const uint8_t words[] = {
		10, 5, 11, 12, 13, 14, 4, 19, 16, [16] = 9, 8, 7, 6, 3, 2, 1, 0
	};

	return words[number];
}

static bool is_32_bit(const struct task_stack *s)
{
	enum { PT_REGS_CS = 17, USER32_CS = 0x23 };

	return (uint16_t)s->regs[PT_REGS_CS] == USER32_CS;
}

static uint64_t futex_of_32_bit(const struct task_stack *s)
{
	enum { PT_REGS_BX = 5, FUTEX = 240, FUTEX_TIME64 = 422 };
	uint64_t call = s->regs[PT_REGS_SYSCALL];

	return call == FUTEX || call == FUTEX_TIME64 ? (uint32_t)s->regs[PT_REGS_BX] : 0;
}
#else
enum { PT_REGS_IP = 32, PT_REGS_FP = 29, PT_REGS_SYSCALL = 35, PT_REGS_ARG = 34 };
enum { PERF_SP = 31, PERF_IP = 32 };

static size_t word_of_register(unsigned number)
{
	return number;
}

static bool is_32_bit(const struct task_stack *s UNUSED)
{
	return false;
}

static uint64_t futex_of_32_bit(const struct task_stack *s UNUSED)
{
	return 0;
}
#endif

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
	memset(s->regs, 0, sizeof(s->regs));
	s->regs[PT_REGS_SYSCALL] = (uint64_t)call;
	s->regs[PT_REGS_ARG] = words[0];
	s->regs[PT_REGS_SP] = words[count - 2];
	s->regs[PT_REGS_IP] = words[count - 1];
	s->only_sp_and_ip = true;
	s->kernel.len = 0;
	return true;
}

/* Returns how much of it is mapped. */
static size_t read_memory(pid_t tid, uint64_t addr, void *to, size_t len)
{
	const struct iovec here = { to, len };
	const struct iovec there = { (void *)(uintptr_t)addr, len }; /* NOLINT */
	ssize_t got = process_vm_readv(tid, &here, 1, &there, 1, 0);

	return (size_t)MAX(got, 0);
}

/* A return address as the kernel's own walk gives it: without arm64's pointer authentication. */
static uint64_t without_signature(uint64_t addr)
{
#if defined(__aarch64__)
	register uint64_t lr __asm__("x30") = addr;

	__asm__("hint #7" : "+r"(lr)); /* xpaclri, which older processors pass over */
	addr = lr;
#endif
	return addr;
}

static size_t walk_frames(struct task_stack *s, pid_t tid)
{
	uint64_t floor = s->regs[PT_REGS_SP], frame[2] = { s->regs[PT_REGS_FP] };
	size_t count = 1;

	while (count < USER_FRAMES_MAX && frame[0] >= floor) {
		floor = frame[0] + sizeof(frame);
		if (read_memory(tid, frame[0], frame, sizeof(frame)) < sizeof(frame) || !frame[1])
			break;
		s->walked[count++] = without_signature(frame[1]);
	}
	return count;
}

void task_stack_read(struct task_stack *s, pid_t tid, struct stack_depth depth)
{
	char *copy = depth.copy ? buf_reserve(&s->copy, depth.copy) : NULL;

	s->walked[0] = s->regs[PT_REGS_IP];
	s->user.at = s->walked;
	s->user.len = depth.frames && !is_32_bit(s) ? walk_frames(s, tid) : 1;
	s->memory.ptr = copy;
	s->memory.len = copy ? read_memory(tid, s->regs[PT_REGS_SP], copy, depth.copy) : 0;
}

static void describe_copy(struct task_stack *s, struct record *rec)
{
	const uint64_t least = UINT64_C(1) << PERF_SP | UINT64_C(1) << PERF_IP;
	uint64_t mask = s->only_sp_and_ip ? least : STACK_COPY_REGS;
	size_t count = 0;

	for (unsigned number = 0; mask >> number; number++)
		if (mask >> number & 1)
			s->perf_regs[count++] = s->regs[word_of_register(number)];
	if (is_32_bit(s))
		record_set_u64(rec, F_ABI, 32);
	record_set_u64(rec, F_REGMASK, mask);
	record_set_addrs(rec, F_REGS, s->perf_regs, count);
	record_set_str(rec, F_USTACK, s->memory);
}

void task_stack_describe(struct task_stack *s, struct record *rec)
{
	uint64_t *end = s->joined + ARRAY_SIZE(s->joined), *root = end;
	bool has_user = s->regs[PT_REGS_IP];

	for (size_t i = 0; i < s->kernel.len; i++)
		*--root = s->kernel.at[i];
	if (has_user)
		*--root = s->regs[PT_REGS_IP];
	for (size_t i = 1; has_user && i < s->user.len; i++)
		*--root = s->user.at[i];
	if (root == end)
		return;
	record_set_addrs(rec, F_STACK, root, (size_t)(end - root));
	if (has_user && s->memory.len)
		describe_copy(s, rec);
	if (s->user.len == USER_FRAMES_MAX)
		record_set_cut(rec, CUT_DEPTH);
	else if (s->only_sp_and_ip && !s->memory.len)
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
	uint64_t addr = (uint32_t)s->regs[PT_REGS_SYSCALL] == SYS_futex ? s->regs[PT_REGS_ARG] : 0;

	if (is_32_bit(s))
		addr = futex_of_32_bit(s);
	if (addr)
		record_set_str(rec, F_FUTEX, str_span(s->futex, format_hex(s->futex, addr)));
}

void task_stack_release(struct task_stack *s)
{
	buf_release(&s->copy);
}
