/*
 * A hash table from numbers (ids, addresses) to pointers other than NULL, with
 * removal. All zeroes is an empty one. It never owns what the values point to.
 */
#pragma once

#include "base/hash.h"

struct idmap_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct idmap {
	struct idmap_slot *slots;
	size_t len, mask;
};

static inline struct idmap_slot *idmap_probe(const struct idmap *m, uint64_t key)
{
	for (size_t i = (size_t)hash_u64(key);; i++) {
		struct idmap_slot *slot = &m->slots[i & m->mask];

		if (!slot->value || slot->key == key)
			return slot;
	}
}

static inline void *idmap_get(const struct idmap *m, uint64_t key)
{
	return m->slots ? idmap_probe(m, key)->value : NULL;
}

/* Adds or replaces. False when memory runs out. */
bool idmap_put(struct idmap *m, uint64_t key, void *value);

/* The value of @key; if it has none, @size new zeroes to free(). NULL when memory runs out. */
void *idmap_value(struct idmap *m, uint64_t key, size_t size);

/* Returns the value that @key had, or NULL. */
void *idmap_remove(struct idmap *m, uint64_t key);

/* The first used slot after @slot (NULL: the start), or NULL. */
struct idmap_slot *idmap_next(const struct idmap *m, struct idmap_slot *slot);

/* Declares @slot. The order is arbitrary, and the map must not change meanwhile. */
#define idmap_for_each(slot, m) /* NOLINTNEXTLINE */ \
	for (struct idmap_slot *slot = idmap_next(m, NULL); slot; slot = idmap_next(m, slot))

void idmap_release(struct idmap *m);
