/* A history as SVG: a chart for each metric, with its intervals and its changes. */
#pragma once

#include "compare/changes.h"

/* At most @limit charts. */
struct error *render_plot(struct buf *out, const struct history_changes *c, size_t limit);
