/* The data of a page's charts. charts.js says how it is laid out. */
#pragma once

#include "compare/finding.h"

/* Appends the member "metrics": the first @limit that have runs to show, or all for 0. */
void chart_metrics(struct buf *out, const struct comparison *c, size_t limit);
