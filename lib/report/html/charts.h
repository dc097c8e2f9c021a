/* The data of a page's charts. charts.js says how it is laid out. */
#pragma once

#include "compare/changes.h"
#include "compare/finding.h"

/* Appends the member "metrics": the first @limit that have runs to show. */
void chart_metrics(struct buf *out, const struct comparison *c, size_t limit);

/* Appends the members "commits" and "series", for the first @limit metrics. */
void chart_history(struct buf *out, const struct history_changes *c, size_t limit);
