/*
 * Copies of user stacks. The kernel copies up to the end of the stack's memory,
 * which on a main thread is mostly padding, arguments and the environment: bulky,
 * of no use for unwinding, and often secret. And it stops at the first page that
 * is not in memory, such as the unused part of a large local buffer.
 */
#pragma once

#include "stream/record.h"

/* What the stacks of waits are samples of. */
#define SWITCH_EVENT "context-switches"

/* The registers that unwinding may need, in the kernel's numbering. */
#if defined(__x86_64__)
#define STACK_COPY_REGS UINT64_C(0xff01ff)
#elif defined(__aarch64__)
#define STACK_COPY_REGS UINT64_C(0x1ffffffff)
#else
#define STACK_COPY_REGS UINT64_C(0)
#endif

/* Those that a walk by frame pointer lacks: the link register has a leaf's caller. */
#if defined(__aarch64__)
#define FRAME_POINTER_REGS (UINT64_C(1) << 30)
#else
#define FRAME_POINTER_REGS UINT64_C(0)
#endif

enum { STACK_GAPS_REMEMBERED = 256 };

/* All zeroes is a new one. */
struct stack_copies {
	uint64_t tried[STACK_GAPS_REMEMBERED]; /* hashes of where copies ended early */
};

/*
 * Shortens the `ustack` of @sample to end where its process began, if it can tell where. If it
 * ended at a page that was never touched, sees to it that the next ones do not.
 */
void stack_copy_tend(struct stack_copies *copies, struct record *sample);
