/* The section on how long calls took: percentiles, histograms, and the slowest calls. */
#pragma once

#include "model/latency.h"
#include "table/sheet.h"

/* At most @limit functions, those with the greatest total. None is an ERROR_NEGATIVE. */
struct error *render_latency(struct sheet *s, const struct latency *l, size_t limit);
