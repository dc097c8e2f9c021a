/*
 * An address space: what is mapped where. A space that is shared never changes,
 * so holding a reference is a snapshot, and fork costs nothing.
 */
#pragma once

#include "base/error.h"
#include "stream/image.h"

struct mapping {
	uint64_t start, end, offset;
	struct image *image;
	bool executable;
};

struct space {
	uint64_t id; /* equal ids mean equal contents, so results may be cached by it */
	size_t refs, len, capacity;
	struct mapping maps[]; /* sorted, and disjoint */
};

/* All of these take NULL as the empty space. Reference counts are not atomic. */
struct space *space_get(struct space *space);
void space_put(struct space *space);
const struct mapping *space_find(const struct space *space, uint64_t addr);

/* Makes *@space one where @map replaces whatever it overlaps, and calls that @id. */
struct error *space_map(struct space **space, const struct mapping *map, uint64_t id);

static inline uint64_t space_id(const struct space *space)
{
	return space ? space->id : 0;
}

static inline uint64_t mapping_file_offset(const struct mapping *map, uint64_t addr)
{
	return addr - map->start + map->offset;
}
