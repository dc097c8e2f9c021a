/*
 * A hash table that interns byte strings; all zeroes is an empty one. Each key
 * is copied, and gets the next small index and an entry that never moves.
 * Nothing is removed singly. Walk `entries` to visit keys in order of arrival.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct table_entry {
	struct str key; /* aligned to 8, with a NUL after it */
	uint32_t index;
	union { /* the caller's; zero at first */
		void *ptr;
		uint64_t number;
	};
};

struct table {
	VEC(struct table_entry *) entries;
	struct table_slot *slots;
	size_t mask;
	struct arena arena; /* holds the entries; values of equal lifetime may live here too */
};

/* A key made of a fixed-size object, which must have no padding. */
#define TABLE_KEY(object) ((struct str){ (const char *)&(object), sizeof(object) })

struct table_entry *table_find(const struct table *t, struct str key);

/* Finds or adds @key, and tells which if @added is not NULL. NULL when memory runs out. */
struct table_entry *table_intern(struct table *t, struct str key, bool *added);

/* The @size bytes that belong to @key, zero at first. NULL when memory runs out. */
void *table_value(struct table *t, struct str key, size_t size);

static inline size_t table_len(const struct table *t)
{
	return t->entries.len;
}

static inline struct table_entry *table_at(const struct table *t, size_t index)
{
	return t->entries.items[index];
}

/* Empties @t but keeps some memory for reuse. */
void table_clear(struct table *t);

void table_release(struct table *t);
