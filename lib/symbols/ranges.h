/* Disjoint address ranges that come and go in any order. All zeroes is an empty set. */
#pragma once

#include "base/error.h"

struct range {
	uint64_t start, end;
	void *value;   /* not owned */
	bool replaced; /* it took the place of a range with another value */
};

struct ranges {
	void *root;
};

/* Replaces whatever the range overlaps. A NULL @value leaves a hole. */
struct error *ranges_put(struct ranges *r, uint64_t start, uint64_t len, void *value);

/* Lent until the next change; or NULL. */
const struct range *ranges_find(const struct ranges *r, uint64_t addr);

/* Leaves @r empty. */
void ranges_release(struct ranges *r);
