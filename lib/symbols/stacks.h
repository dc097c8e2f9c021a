/* From a stack of addresses to the lists of its functions and their files. */
#pragma once

#include "base/strmap.h"
#include "stream/record.h"
#include "symbols/addr-location.h"
#include "symbols/symbolizer.h"

/* Addresses from the root to the leaf; there is at least one. */
struct callchain {
	struct addrs addrs;
	size_t nuser; /* how many are known not to be the kernel's */
};

static inline uint64_t stack_leaf(struct callchain stack)
{
	return stack.addrs.at[stack.addrs.len - 1];
}

struct stack_names {
	struct str frames, dsos; /* LISTs */
	struct str sym, dso;	 /* the last item of each */
	uint64_t leaf;		 /* the last address */
	size_t unnamed;		 /* how many of the addresses */
	struct module *lacking;	 /* of the innermost of those that matters, or NULL */
};

/* All zeroes is a new one. It remembers recent stacks, in bounded memory. */
struct stack_namer {
	struct strmap stacks; /* from a process's view and addresses to their stack_names */
	struct strmap lists;  /* fewer, since many stacks read alike */
	size_t bytes;
	struct buf key, frames, dsos;
};

/* Lends *@out until the next call. @inlined must be the same in all of them. */
struct error *stack_name(struct stack_namer *n, struct process_view *v,
			 const struct callchain *stack, bool inlined,
			 const struct stack_names **out);

void stack_namer_release(struct stack_namer *n);
