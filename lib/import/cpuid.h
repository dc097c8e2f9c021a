#pragma once

#include <inttypes.h>

#include "base/arena.h"

/* An x86 `cpuid` from its family, model and stepping. NULL when memory runs out. */
static inline const char *import_cpuid(struct arena *arena, struct str vendor, const uint64_t n[3])
{
	return arena_printf(arena, "%.*s-%" PRIu64 "-%" PRIX64 "-%" PRIX64, STR_ARG(vendor), n[0],
			    n[1], n[2]);
}
