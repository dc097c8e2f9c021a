/*
 * A thread that was born while we attached, and its descendants, may have an
 * event twice: their own, and the one inherited. Only one of the two is heard.
 */
#pragma once

#include "base/strmap.h"
#include "capture/rings.h"

/* All zeroes is a new one. */
struct twins {
	struct strmap heard;
};

/* Is @raw, from the probe numbered @probe, the echo of another event's record? */
bool twins_is_echo(struct twins *t, const struct raw *raw, uint32_t probe);

void twins_release(struct twins *t);
