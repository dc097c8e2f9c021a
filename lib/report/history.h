/* What changed over a history, as a sheet. */
#pragma once

#include "compare/changes.h"
#include "table/sheet.h"

enum { HISTORY_ROWS = 50 };

/* Of its values. A chart that always filled its height would make a drama of 1% of noise. */
#define LEAST_SPAN 0.1

/* "300 revisions, from 1a2b3c4d5e to 6f7a8b9c0d: 2 regressions, 1 flaky". */
void render_history_title(struct buf *out, const struct history_changes *c);

/* As much of the commit of a @revision as people need; "-" for NO_REVISION. */
struct str revision_for_people(const struct history *h, uint32_t revision);

/* A table has at most @limit rows. */
struct error *render_history(struct sheet *s, const struct history_changes *c, size_t limit);
