/* Many small allocations that are freed together. All zeroes is an empty arena. */
#pragma once

#include "base/str.h"

struct arena {
	struct arena_block *blocks; /* the newest first */
	char *next;
	size_t room;
};

void *arena_grow(struct arena *a, size_t size);

/* @size bytes, aligned to 8 and not cleared, or NULL. */
static inline void *arena_alloc(struct arena *a, size_t size)
{
	char *at = a->next;

	if (unlikely(size >= a->room))
		return arena_grow(a, size);
	size = (size + 7) & ~(size_t)7;
	a->next += size;
	a->room -= size;
	return at;
}

/* A zeroed array, or NULL. */
void *arena_calloc(struct arena *a, size_t count, size_t size);

/* A copy with a NUL after it, or NULL. */
void *arena_copy(struct arena *a, const void *data, size_t len);

/* The same for a string; its ptr is NULL when memory runs out. */
static inline struct str arena_str(struct arena *a, struct str s)
{
	return (struct str){ arena_copy(a, s.ptr, s.len), s.len };
}

PRINTF(2, 3) char *arena_printf(struct arena *a, const char *fmt, ...);

/* Frees the contents, but keeps a block for the next ones. */
void arena_clear(struct arena *a);

void arena_release(struct arena *a);
