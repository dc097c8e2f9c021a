/* An index of address ranges that may lie within each other. All zeroes is an empty one. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct span {
	uint64_t start, end;
	void *value;
	uint32_t order; /* of arrival */
	uint32_t outer; /* 1 + the index of the span that is open at `start`, or 0 */
};

struct spans {
	VEC(struct span) all;
};

/* Of two equal ranges, the later is the inner one. */
struct error *spans_add(struct spans *s, uint64_t start, uint64_t end, void *value);

/* Call after adding. */
void spans_sort(struct spans *s);

/* The value of the innermost range that holds @addr, or NULL. */
void *spans_find(const struct spans *s, uint64_t addr);

static inline void spans_release(struct spans *s)
{
	vec_release(&s->all);
}
