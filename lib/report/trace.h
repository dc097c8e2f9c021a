/*
 * A timeline in Chrome's trace JSON, which Perfetto opens, written as the
 * records come. A thread has a track for its slices, samples and marks, and
 * another for its calls and waits, which need not nest within the slices.
 */
#pragma once

#include "model/measured.h"
#include "stream/output.h"

struct timeline;

/* It follows the selection and the current run of @m. NULL when memory runs out. */
struct timeline *timeline_new(struct output *out, const struct measured *m);

/* For the `rest` of @m. */
struct sink timeline_sink(struct timeline *t);

struct error *timeline_finish(struct timeline *t);

/* Accepts NULL. */
void timeline_free(struct timeline *t);
