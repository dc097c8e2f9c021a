/*
 * Copies of user stacks. The kernel copies up to the end of the stack's memory,
 * which on a main thread is mostly padding, arguments and the environment: bulky,
 * of no use for unwinding, and often secret.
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

/* Shortens the `ustack` of @sample to end where its process began, if it can tell where. */
void stack_copy_trim(struct record *sample);
