/* The values of the metrics that -M asked for, from a run's counts. */
#pragma once

#include "capture/probe.h"

/* @probes have been read. A metric without a value becomes a `count` with a `reason`. */
struct error *metric_values_put(const struct metric_plan *plan, const probevec *probes,
				bool was_enabled, struct sink sink);
