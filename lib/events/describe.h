/* An event explained to a person. */
#pragma once

#include "events/catalog.h"
#include "events/event.h"

/* Appends what @event is, in lines. */
struct error *catalog_describe(struct catalog *c, const struct event *event, struct buf *out);

/* The same for the metric or the group @name. Nothing if there is none. */
struct error *catalog_describe_metrics(struct catalog *c, const char *name, struct buf *out);
