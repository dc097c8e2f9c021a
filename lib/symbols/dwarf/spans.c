#include "symbols/dwarf/spans.h"

struct error *spans_add(struct spans *s, uint64_t start, uint64_t end, void *value)
{
	struct span span = { start, end, value, .order = (uint32_t)s->all.len };

	if (address_is_discarded(start) || start >= end)
		return NULL;
	return vec_push(&s->all, span) ? NULL : error_nomem();
}

static int outer_first(const void *a, const void *b)
{
	const struct span *x = a, *y = b;

	return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(x->order, y->order);
}

/* From the span numbered @number (from 1) outwards, the first that has not ended at @addr. */
static uint32_t still_open(const struct spans *s, uint32_t number, uint64_t addr)
{
	while (number && s->all.items[number - 1].end <= addr)
		number = s->all.items[number - 1].outer;
	return number;
}

void spans_sort(struct spans *s)
{
	vec_sort(&s->all, outer_first);
	for (uint32_t i = 0; i < s->all.len; i++)
		s->all.items[i].outer = still_open(s, i, s->all.items[i].start);
}

const struct span *spans_at(const struct spans *s, uint64_t addr)
{
	uint32_t low = 0, high = (uint32_t)s->all.len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (s->all.items[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	low = still_open(s, low, addr);
	return low ? &s->all.items[low - 1] : NULL;
}
