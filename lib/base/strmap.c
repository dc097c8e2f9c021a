#include "base/strmap.h"

#include "base/hash.h"

/* Open addressing with linear probing, at most half full. */
struct strmap_slot {
	uint32_t hash;
	uint32_t ordinal; /* the entry's index plus one; 0 in a free slot */
};

/* The slot that holds @key, or the free one where it belongs. */
static struct strmap_slot *probe(const struct strmap *t, struct str key, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct strmap_slot *slot = &t->slots[i & t->mask];

		if (!slot->ordinal ||
		    (slot->hash == hash && str_eq(strmap_at(t, slot->ordinal - 1)->key, key)))
			return slot;
	}
}

static bool grow(struct strmap *t)
{
	size_t mask = t->slots ? 2 * t->mask + 1 : 15;
	struct strmap_slot *slots = mask < UINT32_MAX ? calloc(mask + 1, sizeof(*slots)) : NULL;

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

struct strmap_entry *strmap_find(const struct strmap *t, struct str key)
{
	const struct strmap_slot *slot;

	if (!t->slots)
		return NULL;
	slot = probe(t, key, (uint32_t)hash_bytes(key.ptr, key.len));
	return slot->ordinal ? strmap_at(t, slot->ordinal - 1) : NULL;
}

static struct strmap_entry *add_entry(struct strmap *t, struct str key)
{
	struct strmap_entry *entry = arena_alloc(&t->arena, sizeof(*entry));

	if (!entry)
		return NULL;
	*entry = (struct strmap_entry){ .key = arena_str(&t->arena, key),
					.index = (uint32_t)strmap_len(t),
					.number = 0 };
	return entry->key.ptr && vec_push(&t->entries, entry) ? entry : NULL;
}

struct strmap_entry *strmap_intern(struct strmap *t, struct str key, bool *added)
{
	uint32_t hash = (uint32_t)hash_bytes(key.ptr, key.len);
	struct strmap_entry *entry;
	struct strmap_slot *slot;

	if (2 * strmap_len(t) >= t->mask && !grow(t))
		return NULL;
	slot = probe(t, key, hash);
	if (added)
		*added = !slot->ordinal;
	if (slot->ordinal)
		return strmap_at(t, slot->ordinal - 1);
	entry = add_entry(t, key);
	if (entry)
		*slot = (struct strmap_slot){ hash, entry->index + 1 };
	return entry;
}

void *strmap_value(struct strmap *t, struct str key, size_t size)
{
	struct strmap_entry *entry = strmap_intern(t, key, NULL);

	if (entry && !entry->ptr)
		entry->ptr = arena_calloc(&t->arena, 1, size);
	return entry ? entry->ptr : NULL;
}

void strmap_clear(struct strmap *t)
{
	if (t->slots && strmap_len(t))
		memset(t->slots, 0, (t->mask + 1) * sizeof(*t->slots));
	t->entries.len = 0;
	arena_clear(&t->arena);
}

void strmap_release(struct strmap *t)
{
	vec_release(&t->entries);
	free(t->slots);
	arena_release(&t->arena);
	*t = (struct strmap){ 0 };
}
