/* The stack of a thread that is in the kernel, in the form of a sample that perf events took. */
#pragma once

#include <sys/types.h>

#include "base/number.h"
#include "capture/stack-copy.h"
#include "unwind/arch.h"

enum { KERNEL_FRAMES_MAX = 48, USER_FRAMES_MAX = 127 };

/* How much to take of a stack. */
struct stack_depth {
	bool frames; /* if not, only the innermost address */
	size_t copy; /* bytes of memory, to be unwound later */
};

/* Addresses come innermost first. */
struct task_stack {
	uint64_t sp, ip;
	uint64_t lock;		 /* the futex that it sleeps on, or 0 */
	const uint64_t *pt_regs; /* NULL if only those are known */
	struct addrs kernel, user;
	struct str memory; /* from the stack pointer up */

	/* Private: what the above and a record may point to. */
	uint64_t walked[USER_FRAMES_MAX], joined[KERNEL_FRAMES_MAX + USER_FRAMES_MAX];
	uint64_t perf_regs[REGS_MAX];
	char futex[NUMBER_MAX];
	struct buf copy;
};

/* Sets the first four from @pt_regs, which it borrows. Only where there is an arch_of_host(). */
void task_stack_take_registers(struct task_stack *s, const uint64_t *pt_regs);

/* The same from the text of /proc/PID/syscall. False if the thread is running. */
bool task_stack_parse_syscall(struct task_stack *s, struct str text);

/* Fills in `user` and `memory`, by those, from the sleeping thread @tid. It never notices. */
void task_stack_read(struct task_stack *s, pid_t tid, struct stack_depth depth);

/* These give @rec its stack, and the `lock` that it sleeps on if any. It borrows from @s. */
void task_stack_describe(struct task_stack *s, struct record *rec);
void task_stack_describe_lock(struct task_stack *s, struct record *rec);

void task_stack_release(struct task_stack *s);
