/* Between the times of files and those of a capture. */
#pragma once

#include "base/clock.h"

static inline uint64_t timespec_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_nsec;
}

/* Nanoseconds since the epoch. */
static inline uint64_t clock_wall(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return timespec_nanoseconds(now);
}

/* What clock_now() read at @mtime. It is 0 if that was before boot, or is yet to come. */
static inline uint64_t monotonic_time_of(struct timespec mtime)
{
	uint64_t now = clock_now(), wall = clock_wall(), then = timespec_nanoseconds(mtime);

	return then <= wall && wall - then < now ? now - (wall - then) : 0;
}
