/* A profile, its counters and its quality, as parts of a sheet. */
#pragma once

#include "model/quality.h"
#include "table/sheet.h"

/* "app: 1200 samples of cpu-clock, 1.201 s". */
void render_title(struct buf *out, const struct view *v);

/* That as a heading, and for programs its figures. */
void render_profile_heading(struct sheet *s, const struct view *v);

/* At most @limit rows. */
struct error *render_hotspots(struct sheet *s, const struct view *v, size_t limit);

struct error *render_metrics(struct sheet *s, const struct measured *m);

void render_quality(struct sheet *s, const struct quality *q);
