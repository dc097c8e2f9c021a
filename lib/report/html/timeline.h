/* When each thread's samples fell, in bounded memory and for a page of bounded size. */
#pragma once

#include "report/html/lines.h"

struct timeline;

/* @key says which of a stack's values is its `tid`. NULL when memory runs out. */
struct timeline *timeline_new(const struct measured *m, size_t key);
void timeline_free(struct timeline *t);

/* For the charge hook of @m. */
struct error *timeline_add(void *timeline, const struct stack *stack, uint64_t time,
			   uint64_t period);

/* Appends a comma and the member "timeline", if samples had times. @lines are written. */
struct error *timeline_write(struct timeline *t, struct page_lines *lines, struct buf *out);
