/* The heaviest source lines of a page's functions. */
#pragma once

#include "annotate/sources.h"
#include "report/html/stacks.h"

struct page_lines {
	/* The caller sets these, and zeroes the rest. */
	const struct page_stacks *stacks; /* written; its paths are the stacks of its view */
	size_t key;			  /* which of a stack's values is its `src` */
	struct sources *sources;	  /* NULL to leave out the text */

	struct strmap lines, files;
	struct buf scratch;
};

/* Appends the member "lines". */
struct error *page_lines_write(struct page_lines *p, struct buf *out);

/* The row that the path with this @index is charged to, or -1. */
int64_t page_lines_find(struct page_lines *p, uint32_t index);

void page_lines_release(struct page_lines *p);
