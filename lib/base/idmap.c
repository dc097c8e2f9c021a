#include "base/idmap.h"

static bool grow(struct idmap *m)
{
	struct idmap larger = { .len = m->len, .mask = m->slots ? 2 * m->mask + 1 : 3 };

	larger.slots = calloc(larger.mask + 1, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	idmap_for_each(slot, m)
		*idmap_probe(&larger, slot->key) = *slot;
	free(m->slots);
	*m = larger;
	return true;
}

bool idmap_put(struct idmap *m, uint64_t key, void *value)
{
	struct idmap_slot *slot;

	if (2 * m->len >= m->mask && !grow(m))
		return false;
	slot = idmap_probe(m, key);
	m->len += !slot->value;
	*slot = (struct idmap_slot){ key, value };
	return true;
}

void *idmap_value(struct idmap *m, uint64_t key, size_t size)
{
	void *value = idmap_get(m, key);

	if (value)
		return value;
	value = calloc(1, size);
	if (value && idmap_put(m, key, value))
		return value;
	free(value);
	return NULL;
}

void *idmap_remove(struct idmap *m, uint64_t key)
{
	struct idmap_slot *slot = m->slots ? idmap_probe(m, key) : NULL;
	void *value = slot ? slot->value : NULL;
	size_t hole;

	if (!value)
		return NULL;

	/* Move back each later entry whose probe passes through the hole. */
	hole = (size_t)(slot - m->slots);
	for (size_t i = (hole + 1) & m->mask; m->slots[i].value; i = (i + 1) & m->mask) {
		size_t home = (size_t)hash_u64(m->slots[i].key);

		if (((i - home) & m->mask) >= ((i - hole) & m->mask)) {
			m->slots[hole] = m->slots[i];
			hole = i;
		}
	}
	m->slots[hole].value = NULL;
	m->len--;
	return value;
}

struct idmap_slot *idmap_next(const struct idmap *m, struct idmap_slot *slot)
{
	if (!m->slots)
		return NULL;
	for (slot = slot ? slot + 1 : m->slots; slot <= m->slots + m->mask; slot++)
		if (slot->value)
			return slot;
	return NULL;
}

void idmap_release(struct idmap *m)
{
	free(m->slots);
	*m = (struct idmap){ 0 };
}
