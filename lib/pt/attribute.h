/*
 * Decides which context each part of a trace belongs to. The time in a trace is
 * only a lower bound, and without MTC it can be far behind. So where the code
 * contradicts the context of that time, a later one is taken, provided that it
 * begins before the next time that the trace gives.
 */
#pragma once

#include "pt/history.h"
#include "pt/packets.h"

struct attribution {
	const context_list *contexts;
	const struct packets *packets;
	size_t index;
	uint64_t time;

	uint64_t next_time; /* found by looking ahead... */
	size_t next_offset; /* ...to here */

	bool stale;	    /* tracing has paused, and no time has been given since */
	uint64_t paused_at; /* where the thread is to resume; 0 if that is unknown */
};

static inline const struct context *attribution_context(const struct attribution *a)
{
	return &a->contexts->items[a->index];
}

/* At a PSB: goes by its time alone, so as not to depend on what came before. */
void attribute_afresh(struct attribution *a);

/* Time has passed. While user code is running at @ip, the thread cannot change; else it is 0. */
void attribute_by_time(struct attribution *a, uint64_t ip);

/* Tracing stops; the same thread would resume at @ip, which may be 0. */
void attribute_pause(struct attribution *a, uint64_t ip);

/* Tracing resumes at @ip, or reaches it and finds no code there. */
void attribute_by_place(struct attribution *a, uint64_t ip);
