/* What every perf record starts with. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

/* No record has a type from here up, so one that claims to is taken for damage. */
enum { RECORD_TYPES_END = 256 };

/* Newer than some of the kernel headers that we build with. */
enum { RECORD_CALLCHAIN_DEFERRED = 22 };

static inline bool attr_defers_callchain(const struct perf_event_attr *attr)
{
	enum { FLAGS_WORD = 5, DEFER_CALLCHAIN = 38 };
	struct cursor c = cursor_on(attr, sizeof(*attr));

	cursor_skip(&c, FLAGS_WORD * sizeof(uint64_t));
	return cursor_u64(&c) >> DEFER_CALLCHAIN & 1;
}

static inline struct perf_event_header take_header(struct cursor *c)
{
	uint64_t word = cursor_u64(c);

	return (struct perf_event_header){ (uint32_t)word, (uint16_t)(word >> 32),
					   (uint16_t)(word >> 48) };
}

static inline bool header_is_sound(struct perf_event_header header)
{
	return header.size >= sizeof(header) && header.type < RECORD_TYPES_END;
}
