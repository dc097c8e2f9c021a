/* Gives a record the best `stack` that its registers and its copy of the stack allow. */
#pragma once

#include "symbols/splice.h"
#include "symbols/symbolizer.h"
#include "unwind/unwind.h"

struct unwinder {
	uint64_t foreign; /* records that we knew no way to unwind */

	/* Of the run. */
	const struct arch *wide, *narrow; /* for its threads; NULL if we cannot unwind them */
	bool copies, walks;		  /* has some event copied stacks, or only walked them? */

	struct splice splice;
	VEC(uint64_t) stack;
	struct backtrace backtrace;
	struct last_walk last;
	struct code_version last_code;
};

/* @u is all zeroes. */
void unwinder_init(struct unwinder *u);

/* Follows run and event. */
void unwinder_follow(struct unwinder *u, const struct record *rec);

/*
 * The new `stack` lasts until the next call. If it is still the kernel's walk by frame pointer,
 * *@walked is the processor, and otherwise NULL.
 */
struct error *unwinder_apply(struct unwinder *u, struct process_view *view, struct record *rec,
			     const struct arch **walked);

void unwinder_release(struct unwinder *u);
