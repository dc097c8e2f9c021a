/*
 * An address space: what is mapped where. A space never changes, and shares most of its memory
 * with the one that it was made from. So holding a reference is a snapshot, fork costs nothing,
 * and a new mapping costs the logarithm of their number.
 */
#pragma once

#include "base/error.h"
#include "stream/image.h"

struct mapping {
	uint64_t start, end, offset;
	struct image *image;
	bool executable;
};

/* The root of an AVL tree of disjoint mappings. */
struct space {
	uint64_t id; /* equal ids mean equal contents, so results may be cached by it */
	struct space *sides[2];
	struct mapping map;
	uint32_t refs;
	uint8_t height;
	bool visited;
};

/* All of these take NULL as the empty space. Reference counts are not atomic. */
struct space *space_get(struct space *space);
void space_put(struct space *space);
const struct mapping *space_find(const struct space *space, uint64_t addr);

/* The first mapping that ends after @addr, and the last that starts before it; or NULL. */
const struct mapping *space_next(const struct space *space, uint64_t addr);
const struct mapping *space_previous(const struct space *space, uint64_t addr);

/*
 * Calls @visit for each mapping that no earlier call has met, in this space or a related one,
 * and for a few that it has. So a machine's spaces can serve only one such caller.
 */
struct error *space_visit_new(struct space *space,
			      struct error *(*visit)(void *ctx, const struct mapping *map),
			      void *ctx);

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
