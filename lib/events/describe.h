/* An event explained to a person. */
#pragma once

#include "events/catalog.h"
#include "events/event.h"

/* Appends what @event is, in lines. */
struct error *catalog_describe(struct catalog *c, const struct event *event, struct buf *out);
