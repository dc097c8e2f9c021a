/* The symbolizer's fast path: from the addresses of one process to locations. */
#pragma once

#include "symbols/addr-location.h"
#include "symbols/symbolizer.h"

/* Equal keys give equal answers, so results may be cached by one. It has no padding. */
struct lookup_key {
	uint64_t space;
	uint32_t kernel, jit;
};

/* What a process sees, until the symbolizer's next record. */
struct lookup {
	struct symbolizer *symbolizer;
	int64_t pid;
	const struct space *space;
	struct lookup_key key;
	struct recent_location *recent;
};

struct recent_location {
	uint64_t addr;
	struct lookup_key key;
	struct addr_location *loc;
};

enum { RECENT_LOCATIONS = 1 << 14 };

const struct machine *symbolizer_machine(const struct symbolizer *s);
struct lookup symbolizer_lookup(struct symbolizer *s, int64_t pid);

/* From now on, the `offset` of a location is that of its function's start, if CFI tells it. */
void symbolizer_group_unnamed(struct symbolizer *s);

/* The location that stands for every address in no map. */
struct addr_location *symbolizer_nowhere(struct symbolizer *s);

/* Counts a record for symbolizer_report(), and the module that is @lacking a name for it, if any.
 */
void symbolizer_tally(struct symbolizer *s, struct module *lacking);

struct error *lookup_find_location(struct lookup *v, uint64_t addr, struct addr_location **out);

static inline struct recent_location *lookup_slot(const struct lookup *v, uint64_t addr)
{
	return &v->recent[hash_u64(addr + (v->key.space << 48)) % RECENT_LOCATIONS];
}

/* @addr is exact. The location lasts as long as the symbolizer. */
static inline struct error *lookup_location(struct lookup *v, uint64_t addr,
					    struct addr_location **out)
{
	const struct recent_location *slot = lookup_slot(v, addr);

	if (unlikely(slot->addr != addr || memcmp(&slot->key, &v->key, sizeof(v->key))))
		return lookup_find_location(v, addr, out);
	*out = slot->loc;
	return NULL;
}
