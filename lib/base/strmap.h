/*
 * A hash table that interns byte strings; all zeroes is an empty one. Each key
 * is copied, and gets the next small index and an entry that never moves.
 * Nothing is removed singly. Walk `entries` to visit keys in order of arrival.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct strmap_entry {
	struct str key; /* aligned to 8, with a NUL after it */
	uint32_t index, hash;
	union { /* the caller's; zero at first */
		void *ptr;
		uint64_t number;
	};
};

struct strmap {
	VEC(struct strmap_entry *) entries;
	struct strmap_entry **slots;
	size_t mask;
	struct arena arena; /* holds the entries; values of equal lifetime may live here too */
};

/* A key made of a fixed-size object, which must have no padding. */
#define STRMAP_KEY(object) ((struct str){ (const char *)&(object), sizeof(object) })

struct strmap_entry *strmap_find(const struct strmap *t, struct str key);

/* Finds or adds @key, and tells which if @added is not NULL. NULL when memory runs out. */
struct strmap_entry *strmap_intern(struct strmap *t, struct str key, bool *added);

/* The @size bytes that belong to @key, zero at first. NULL when memory runs out. */
void *strmap_value(struct strmap *t, struct str key, size_t size);

static inline size_t strmap_len(const struct strmap *t)
{
	return t->entries.len;
}

static inline struct strmap_entry *strmap_at(const struct strmap *t, size_t index)
{
	return t->entries.items[index];
}

/* The entry with the greatest `number`, the first by key among equals. @t is not empty. */
const struct strmap_entry *strmap_greatest(const struct strmap *t);

/* Empties @t but keeps some memory for reuse. */
void strmap_clear(struct strmap *t);

void strmap_release(struct strmap *t);
