/* What a comparison found, as parts of a sheet. */
#pragma once

#include "compare/finding.h"
#include "table/sheet.h"

/* A cell, in the tone that goes with it. */
void render_verdict_cell(struct sheet *s, enum verdict verdict);

/* Ends a table that has @shown so many of its @count rows. */
void render_rows_left(struct sheet *s, size_t count, size_t shown);

/* ": 2 regressions, 3 new (1 failing)". */
void render_verdict_counts(struct buf *out, const size_t counts[VERDICTS], size_t born_failing);

/* "Failed: 2 regressions, 1 missing, 3 unchanged". */
void render_outcome(struct buf *out, const struct comparison *c);

/* That as a heading for people, and the remarks. */
struct error *render_verdict(struct sheet *s, const struct comparison *c);

/* People get at most @limit rows of a table, 0 being all. Programs get every one. */
struct error *render_comparison(struct sheet *s, const struct comparison *c, size_t limit);
