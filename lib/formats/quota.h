/*
 * A file of a few kilobytes can stand for gigabytes. Whatever holds results counts
 * them against a quota, so that the user meets a limit and not the end of memory.
 */
#pragma once

#include "base/error.h"

struct quota {
	size_t used, limit;
};

/* A share is 1 GiB, or a twelfth of `ulimit -v` if that is less. */
struct quota quota_of(unsigned shares);

RETURNS_ERROR struct error *quota_exceeded(const struct quota *q);

static inline struct error *quota_take(struct quota *q, size_t bytes)
{
	q->used += bytes;
	return unlikely(q->used > q->limit) ? quota_exceeded(q) : NULL;
}
