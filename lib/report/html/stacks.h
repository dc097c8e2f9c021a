/* The functions and stacks of a page, in a bounded size. profile.js says how they are laid out. */
#pragma once

#include "model/callpaths.h"

#define NOT_ON_PAGE UINT32_MAX

struct page_stacks {
	/* The caller sets these, and zeroes the rest. */
	const struct callpaths *paths;
	const struct view *view; /* says what the weights are */
	bool differential;

	/* Once they are written, where the page has... */
	uint32_t *stack_of;    /* a path, by its index: itself, or one that stands for it */
	uint32_t *function_of; /* a function of the paths; or NOT_ON_PAGE */
	struct arena arena;
};

/* Appends the member "profile". There is at least one path. */
struct error *page_stacks_write(struct page_stacks *p, struct buf *out);

static inline void page_stacks_release(struct page_stacks *p)
{
	arena_release(&p->arena);
}
