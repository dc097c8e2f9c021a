#include "symbols/ranges.h"

#include <search.h>

/* Ranges that overlap compare as equal, so a search finds one of those in the way. */
static int compare(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	return x->end <= y->start ? -1 : y->end <= x->start;
}

static struct range *overlapping(const struct ranges *r, const struct range *key)
{
	struct range **node = tfind(key, &r->root, compare);

	return node ? *node : NULL;
}

static struct error *insert(struct ranges *r, struct range range)
{
	struct range *copy;

	if (range.start >= range.end || !range.value)
		return NULL;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return error_nomem();
	*copy = range;
	if (tsearch(copy, &r->root, compare))
		return NULL; /* NOLINT: the tree has the copy */
	free(copy);
	return error_nomem();
}

struct error *ranges_put(struct ranges *r, uint64_t start, uint64_t len, void *value)
{
	struct range range = { start, start + len, .value = value }, *old;

	while (range.start < range.end && (old = overlapping(r, &range))) {
		struct range before = *old, after = *old;

		range.replaced |= old->replaced || old->value != value;
		tdelete(old, &r->root, compare);
		free(old);
		before.end = range.start;
		after.start = range.end;
		TRY(insert(r, before));
		TRY(insert(r, after));
	}
	return insert(r, range);
}

const struct range *ranges_find(const struct ranges *r, uint64_t addr)
{
	if (addr == UINT64_MAX)
		return NULL;
	return overlapping(r, &(struct range){ .start = addr, .end = addr + 1 });
}

void ranges_release(struct ranges *r)
{
	tdestroy(r->root, free);
	r->root = NULL;
}
