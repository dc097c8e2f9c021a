/* The stack of a thread that is in the kernel, in the form of a sample that perf events took. */
#pragma once

#include <sys/types.h>

#include "base/number.h"
#include "capture/stack-copy.h"

/* The kernel's struct pt_regs, as words. Where the stack pointer is, the BPF programs must know. */
#if defined(__x86_64__)
enum { PT_REGS_WORDS = 21, PT_REGS_SP = 19 };
#else /* arm64 */
enum { PT_REGS_WORDS = 36, PT_REGS_SP = 31 };
#endif

enum { KERNEL_FRAMES_MAX = 48, USER_FRAMES_MAX = 127 };

/* How much to take of a stack. */
struct stack_depth {
	bool frames; /* if not, only the innermost address */
	size_t copy; /* bytes of memory, to be unwound later */
};

/* Addresses come innermost first. */
struct task_stack {
	uint64_t regs[PT_REGS_WORDS];
	bool only_sp_and_ip;
	struct addrs kernel, user;
	struct str memory; /* from the stack pointer up */

	/* Private: what the above and a record may point to. */
	uint64_t walked[USER_FRAMES_MAX], joined[KERNEL_FRAMES_MAX + USER_FRAMES_MAX];
	uint64_t perf_regs[PT_REGS_WORDS];
	char futex[NUMBER_MAX];
	struct buf copy;
};

/* Fills in `regs` from the text of /proc/PID/syscall. False if the thread is running. */
bool task_stack_parse_syscall(struct task_stack *s, struct str text);

/* Fills in `user` and `memory`, by `regs`, from the sleeping thread @tid. It never notices. */
void task_stack_read(struct task_stack *s, pid_t tid, struct stack_depth depth);

/* These give @rec its stack, and the `lock` that it sleeps on if any. It borrows from @s. */
void task_stack_describe(struct task_stack *s, struct record *rec);
void task_stack_describe_lock(struct task_stack *s, struct record *rec);

void task_stack_release(struct task_stack *s);
