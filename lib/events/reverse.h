/* From a code back to its name. */
#pragma once

#include "events/catalog.h"

/* Finds what the code @config is called on @pmu. If nothing, the name is empty. */
struct error *reverse_lookup(struct catalog *c, const struct pmu *pmu,
			     const uint64_t config[PMU_CONFIGS], struct definition *out);
