/* What every perf record starts with. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

/* No record has a type from here up, so one that claims to is taken for damage. */
enum { RECORD_TYPES_END = 256 };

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
