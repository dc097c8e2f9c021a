/* The PMUs that a vendor's CPUs are known to have, for when sysfs cannot be asked. */
#pragma once

#include "events/pmu.h"

/* Sets *@out to NULL if @cpuid's vendor has no such PMU. */
struct error *known_pmu(const char *cpuid, const char *name, struct arena *arena,
			const struct pmu **out);
