/*
 * A thread that was born while we attached, and its descendants, may have an
 * event twice: their own, and the one inherited. Only one of the two is kept.
 */
#pragma once

#include "base/strmap.h"
#include "capture/rings.h"

/* All zeroes is a new one. */
struct duplicate_filter {
	struct strmap sources;
};

/* Is @raw, from the probe numbered @probe, a duplicate of another event's record? */
bool is_duplicate_record(struct duplicate_filter *f, const struct ring_record *raw, uint32_t probe);

void duplicate_filter_release(struct duplicate_filter *f);
