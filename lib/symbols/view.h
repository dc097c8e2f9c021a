/* The symbolizer's fast path: from the addresses of one process to sites. */
#pragma once

#include "symbols/site.h"
#include "symbols/symbolizer.h"

/* Equal keys give equal answers, so results may be cached by one. It has no padding. */
struct view_key {
	uint64_t space;
	uint32_t kernel, jit;
};

/* What a process sees, until the symbolizer's next record. */
struct view {
	struct symbolizer *symbolizer;
	int64_t pid;
	const struct space *space;
	struct view_key key;
	struct recent_site *recent;
};

struct recent_site {
	uint64_t addr;
	struct view_key key;
	struct site *site;
};

enum { RECENT_SITES = 1 << 14 };

const struct machine *symbolizer_machine(const struct symbolizer *s);
struct view symbolizer_view(struct symbolizer *s, int64_t pid);

/* From now on, the `offset` of a site is that of its function's start, if CFI tells it. */
void symbolizer_group_unnamed(struct symbolizer *s);

/* The site that stands for every address in no map. */
struct site *symbolizer_nowhere(struct symbolizer *s);

/* Counts a record for symbolizer_report(), and the module that is @lacking a name for it, if any.
 */
void symbolizer_tally(struct symbolizer *s, struct module *lacking);

struct error *view_find_site(struct view *v, uint64_t addr, struct site **out);

static inline struct recent_site *view_slot(const struct view *v, uint64_t addr)
{
	return &v->recent[hash_u64(addr + (v->key.space << 48)) % RECENT_SITES];
}

/* @addr is exact. The site lasts as long as the symbolizer. */
static inline struct error *view_site(struct view *v, uint64_t addr, struct site **out)
{
	const struct recent_site *slot = view_slot(v, addr);

	if (unlikely(slot->addr != addr || memcmp(&slot->key, &v->key, sizeof(v->key))))
		return view_find_site(v, addr, out);
	*out = slot->site;
	return NULL;
}
