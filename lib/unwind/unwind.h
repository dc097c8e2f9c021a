/* From a thread's registers and a copy of its stack to the calls that led there. */
#pragma once

#include "stream/stack-cut.h"
#include "unwind/last-walk.h"

/* As many as the largest copy that the kernel makes could hold. */
enum { UNWIND_DEPTH_MAX = 8192 };

/* With the largest vector registers. Any further off, what was interrupted is on another stack. */
#define SIGNAL_FRAME_MAX (16 * KIB)

/* A record has 64 KiB, of which the rest of a sample takes some. */
#define FULL_COPY_MIN (62 * KIB)

struct unwind_input {
	const struct arch *arch;
	uint64_t regmask;
	struct addrs regs;
	struct str stack;
	struct stack_piece outer; /* more of it, or of what a signal interrupted; may be empty */
	struct addrs chain;	  /* the kernel's walk by frame pointer, root first; may be empty */

	/*
	 * Lends the rules at an exact address, or NULL if no code is mapped there. If a call has
	 * @returned, that is its last byte.
	 */
	struct error *(*rules_at)(void *ctx, uint64_t addr, bool returned,
				  const struct frame_rules **out);
	void *ctx;
	struct last_walk *last; /* it is brought up to date */
};

/*
 * The exact leaf, then return addresses. A frame that a signal interrupted, or that starts a
 * fiber, has one added to its address, so that all callers can be looked up alike.
 */
struct backtrace {
	size_t len; /* 0 if the registers lack the instruction pointer */
	enum stack_cut cut;
	uint64_t addrs[UNWIND_DEPTH_MAX];
	uint64_t cfas[UNWIND_DEPTH_MAX]; /* where on the stack each frame ends; 0 if unknown */
};

struct error *unwind(const struct unwind_input *in, struct backtrace *out);

/* Does a walk by frame pointer find the caller of code that has @rules? */
bool keeps_frame_pointer(const struct arch *arch, const struct frame_rules *rules);
