#include "task/space.h"

struct space *space_get(struct space *space)
{
	if (space)
		space->refs++;
	return space;
}

void space_put(struct space *space)
{
	if (space && !--space->refs)
		free(space);
}

/* The index of the first mapping that ends after @addr. */
static size_t first_ending_after(const struct space *space, uint64_t addr)
{
	size_t low = 0, high = space->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->maps[middle].end > addr)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct mapping *space_find(const struct space *space, uint64_t addr)
{
	size_t i = space ? first_ending_after(space, addr) : 0;

	return space && i < space->len && space->maps[i].start <= addr ? &space->maps[i] : NULL;
}

/* Makes *@space ours alone, with room for a mapping that splits another. */
static bool make_writable(struct space **space)
{
	struct space *old = *space, *new;
	size_t len = old ? old->len : 0, capacity = len + len / 2 + 8;

	if (old && old->refs == 1 && len + 2 <= old->capacity)
		return true;
	new = malloc(sizeof(*new) + capacity * sizeof(*new->maps));
	if (!new)
		return false;
	*new = (struct space){ .refs = 1, .len = len, .capacity = capacity };
	if (len)
		memcpy(new->maps, old->maps, len * sizeof(*new->maps));
	space_put(old);
	*space = new;
	return true;
}

struct error *space_map(struct space **spacep, const struct mapping *map, uint64_t id)
{
	struct mapping pieces[3];
	size_t first, last, count = 0;
	struct space *space;

	if (map->start >= map->end)
		return NULL;
	if (!make_writable(spacep))
		return error_nomem();
	space = *spacep;

	first = last = first_ending_after(space, map->start);
	while (last < space->len && space->maps[last].start < map->end)
		last++;

	if (first < last && space->maps[first].start < map->start) {
		pieces[count] = space->maps[first];
		pieces[count++].end = map->start;
	}
	pieces[count++] = *map;
	if (first < last && space->maps[last - 1].end > map->end) {
		pieces[count] = space->maps[last - 1];
		pieces[count].offset = mapping_file_offset(&pieces[count], map->end);
		pieces[count++].start = map->end;
	}

	memmove(&space->maps[first + count], &space->maps[last],
		(space->len - last) * sizeof(*pieces));
	memcpy(&space->maps[first], pieces, count * sizeof(*pieces));
	space->len += count - (last - first);
	space->id = id;
	return NULL;
}
