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

/* Linkers move the code that they discard to 0, 1, -1 or -2. */
static inline bool address_is_discarded(uint64_t addr)
{
	return addr <= 1 || addr >= UINT64_MAX - 1 || addr == UINT32_MAX || addr == UINT32_MAX - 1;
}

/* Of two equal ranges, the later is the inner one. */
struct error *spans_add(struct spans *s, uint64_t start, uint64_t end, void *value);

/* Call after adding. */
void spans_sort(struct spans *s);

/* The innermost range that holds @addr, or NULL. */
const struct span *spans_at(const struct spans *s, uint64_t addr);

/* Its value, or NULL. */
static inline void *spans_find(const struct spans *s, uint64_t addr)
{
	const struct span *span = spans_at(s, addr);

	return span ? span->value : NULL;
}

static inline void spans_release(struct spans *s)
{
	vec_release(&s->all);
}
