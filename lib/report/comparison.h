/* What a comparison found, as parts of a sheet. */
#pragma once

#include "compare/finding.h"
#include "table/sheet.h"

/* "Failed: 2 regressions, 1 missing, 3 unchanged". */
void render_outcome(struct buf *out, const struct comparison *c);

/* That as a heading for people, and the remarks. */
struct error *render_verdict(struct sheet *s, const struct comparison *c);

/* People get at most @limit rows of a table. Programs get every one. */
struct error *render_comparison(struct sheet *s, const struct comparison *c, size_t limit);
