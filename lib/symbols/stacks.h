/* From a stack of addresses to the lists of its functions and their files. */
#pragma once

#include "stream/record.h"
#include "symbols/view.h"

struct stack_names {
	struct str frames, dsos; /* LISTs */
	size_t unnamed;		 /* how many of the addresses */
};

/* Addresses from the root to the leaf; there is at least one. */
struct stack {
	struct addrs addrs;
	size_t nuser; /* how many are known not to be the kernel's */
};

/* All zeroes is a new one. It remembers the callers of recent stacks, in bounded memory. */
struct stack_namer {
	struct table callers;
	size_t bytes;
	struct buf key, frames, dsos;
};

/* Lends *@out until the next call. @inlined must be the same in all of them. */
struct error *stack_name(struct stack_namer *n, struct view *v, struct stack stack, bool inlined,
			 struct stack_names *out);

void stack_namer_release(struct stack_namer *n);
