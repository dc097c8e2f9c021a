/* What the tables of reports, comparisons and histories spell alike. */
#pragma once

#include "compare/verdict.h"
#include "model/unit.h"
#include "table/sheet.h"

/* @value is in the common unit. Programs get it in the one that it was given in. */
void render_amount(struct sheet *s, const struct unit *unit, double value);

/* "+4.2%", or "from 0" if it is infinite. */
void render_change(struct sheet *s, double percent);

/* "+1.0% to +7.4%", in a column that only people get. */
void render_interval(struct sheet *s, double low, double high);

/* In the tone that goes with it. */
void render_verdict_cell(struct sheet *s, enum verdict verdict);

/* Ends a table that has @shown so many of its @count rows. */
void render_rows_left(struct sheet *s, size_t count, size_t shown);

/* ": 2 regressions, 3 new (1 failing)". */
void render_verdict_counts(struct buf *out, const size_t counts[VERDICTS], size_t born_failing);
