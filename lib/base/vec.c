#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t count = MAX(wanted, MAX(2 * *capacity, 8));
	void *moved = reallocarray(items, count, item_size);

	if (!moved)
		return items;
	*capacity = count;
	return moved;
}
