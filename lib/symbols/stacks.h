/* From a stack of addresses to the lists of its functions, their files and their lines. */
#pragma once

#include "base/strmap.h"
#include "symbols/addr-location.h"
#include "symbols/symbolizer.h"
#include "task/scrub.h"

struct stack_names {
	size_t strays;		       /* at the root, which the rest leaves out; see scrub.h */
	bool broken_chain;	       /* it was walked by frame pointer, and not to its root */
	struct str frames, dsos, srcs; /* LISTs; the last is empty unless it has a line */
	struct str sym, dso;	       /* the last item of the first two */
	size_t unnamed;		       /* how many of the addresses */
	struct module *lacking;	       /* of the innermost of those that matters, or NULL */
};

/* The caller sets the first two, and zeroes the rest. It remembers stacks, in bounded memory. */
struct stack_namer {
	bool inlined, lines;

	struct strmap stacks; /* from a process's code and addresses to their stack_names */
	struct strmap lists;  /* fewer, since many stacks read alike */
	size_t bytes;
	struct buf key, frames, dsos, srcs;

	/* The user's callers in the last stack that was looked up, with which the lists start. */
	VEC(struct named_caller) callers;
	struct code_version version;
};

/*
 * Lends *@out until the next call. @stack is not empty. If it is the kernel's walk by frame
 * pointer, @walked is the processor, and otherwise NULL.
 */
struct error *stack_name(struct stack_namer *n, struct process_view *v, struct callchain stack,
			 const struct arch *walked, const struct stack_names **out);

/* The `strays` alone. */
size_t stack_count_strays(struct process_view *v, struct callchain stack);

/* Is @stack, which is not known to be whole, in the code that calls main() or starts a thread? */
struct error *stack_is_at_start_up(struct process_view *v, struct callchain stack, bool *out);

void stack_namer_release(struct stack_namer *n);
