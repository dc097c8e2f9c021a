/* What a comparison found, as a sheet or as a differential flame graph. */
#pragma once

#include "compare/finding.h"
#include "stream/output.h"
#include "table/sheet.h"

/* "Failed: 2 regressions, 1 missing, 3 unchanged". */
void render_outcome(struct buf *out, const struct comparison *c);

/* People get at most @limit rows of a table, 0 being all. Programs get every one. */
struct error *render_comparison(struct sheet *s, const struct comparison *c, size_t limit);

struct error *render_comparison_flame(struct output *out, const struct comparison *c);
