#include "base/strmap.h"

#include "base/hash.h"

/*
 * Open addressing with linear probing, at most half full. A key lies next to its entry, so a
 * lookup waits for memory twice. Returns the slot of @key, or the free one where it belongs.
 */
static inline struct strmap_entry **probe(const struct strmap *t, struct str key, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct strmap_entry **slot = &t->slots[i & t->mask];

		if (!*slot || ((*slot)->hash == hash && str_eq((*slot)->key, key)))
			return slot;
	}
}

static bool grow(struct strmap *t)
{
	size_t mask = t->slots ? 2 * t->mask + 1 : 15;
	struct strmap_entry **slots = mask < UINT32_MAX ? calloc(mask + 1, sizeof(void *)) : NULL;

	if (!slots)
		return false;
	vec_for_each(entry, &t->entries) {
		size_t i = (*entry)->hash;

		while (slots[i & mask])
			i++;
		slots[i & mask] = *entry;
	}
	free(t->slots);
	t->slots = slots;
	t->mask = mask;
	return true;
}

struct strmap_entry *strmap_find(const struct strmap *t, struct str key)
{
	return t->slots ? *probe(t, key, (uint32_t)hash_bytes(key.ptr, key.len)) : NULL;
}

static struct strmap_entry *add_entry(struct strmap *t, struct str key, uint32_t hash)
{
	struct strmap_entry *entry = arena_alloc(&t->arena, sizeof(*entry));

	if (!entry)
		return NULL;
	*entry = (struct strmap_entry){ .key = arena_str(&t->arena, key),
					.index = (uint32_t)strmap_len(t),
					.hash = hash,
					.number = 0 };
	return entry->key.ptr && vec_push(&t->entries, entry) ? entry : NULL;
}

struct strmap_entry *strmap_intern(struct strmap *t, struct str key, bool *added)
{
	uint32_t hash = (uint32_t)hash_bytes(key.ptr, key.len);
	struct strmap_entry **slot;

	if (2 * strmap_len(t) >= t->mask && !grow(t))
		return NULL;
	slot = probe(t, key, hash);
	if (added)
		*added = !*slot;
	if (!*slot)
		*slot = add_entry(t, key, hash);
	return *slot;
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
		memset(t->slots, 0, (t->mask + 1) * sizeof(void *));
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

const struct strmap_entry *strmap_greatest(const struct strmap *t)
{
	const struct strmap_entry *best = strmap_at(t, 0);

	for (size_t i = 1; i < strmap_len(t); i++) {
		const struct strmap_entry *e = strmap_at(t, i);

		if (e->number > best->number ||
		    (e->number == best->number && str_compare(e->key, best->key) < 0))
			best = e;
	}
	return best;
}
