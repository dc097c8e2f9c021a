#include "base/table.h"

#include "base/hash.h"

/* Open addressing with linear probing, at most half full. */
struct table_slot {
	uint32_t hash;
	uint32_t ordinal; /* the entry's index plus one; 0 in a free slot */
};

/* The slot that holds @key, or the free one where it belongs. */
static struct table_slot *probe(const struct table *t, struct str key, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct table_slot *slot = &t->slots[i & t->mask];

		if (!slot->ordinal ||
		    (slot->hash == hash && str_eq(table_at(t, slot->ordinal - 1)->key, key)))
			return slot;
	}
}

static bool grow(struct table *t)
{
	size_t mask = t->slots ? 2 * t->mask + 1 : 15;
	struct table_slot *slots = mask < UINT32_MAX ? calloc(mask + 1, sizeof(*slots)) : NULL;

	if (!slots)
		return false;
	for (size_t old = 0; t->slots && old <= t->mask; old++) {
		size_t i = t->slots[old].hash;

		if (!t->slots[old].ordinal)
			continue;
		while (slots[i & mask].ordinal)
			i++;
		slots[i & mask] = t->slots[old];
	}
	free(t->slots);
	t->slots = slots;
	t->mask = mask;
	return true;
}

struct table_entry *table_find(const struct table *t, struct str key)
{
	const struct table_slot *slot;

	if (!t->slots)
		return NULL;
	slot = probe(t, key, (uint32_t)hash_bytes(key.ptr, key.len));
	return slot->ordinal ? table_at(t, slot->ordinal - 1) : NULL;
}

static struct table_entry *add_entry(struct table *t, struct str key)
{
	struct table_entry *entry = arena_alloc(&t->arena, sizeof(*entry));

	if (!entry)
		return NULL;
	*entry = (struct table_entry){ .key = arena_str(&t->arena, key),
				       .index = (uint32_t)table_len(t),
				       .number = 0 };
	return entry->key.ptr && vec_push(&t->entries, entry) ? entry : NULL;
}

struct table_entry *table_intern(struct table *t, struct str key, bool *added)
{
	uint32_t hash = (uint32_t)hash_bytes(key.ptr, key.len);
	struct table_entry *entry;
	struct table_slot *slot;

	if (2 * table_len(t) >= t->mask && !grow(t))
		return NULL;
	slot = probe(t, key, hash);
	if (added)
		*added = !slot->ordinal;
	if (slot->ordinal)
		return table_at(t, slot->ordinal - 1);
	entry = add_entry(t, key);
	if (entry)
		*slot = (struct table_slot){ hash, entry->index + 1 };
	return entry;
}

void *table_value(struct table *t, struct str key, size_t size)
{
	struct table_entry *entry = table_intern(t, key, NULL);

	if (entry && !entry->ptr)
		entry->ptr = arena_calloc(&t->arena, 1, size);
	return entry ? entry->ptr : NULL;
}

void table_clear(struct table *t)
{
	if (t->slots && table_len(t))
		memset(t->slots, 0, (t->mask + 1) * sizeof(*t->slots));
	t->entries.len = 0;
	arena_clear(&t->arena);
}

void table_release(struct table *t)
{
	vec_release(&t->entries);
	free(t->slots);
	arena_release(&t->arena);
	*t = (struct table){ 0 };
}
