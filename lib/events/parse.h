/* From the names that users type, such as "{cycles,l1d.replacement}:u,sched:*", to events. */
#pragma once

#include "events/catalog.h"
#include "events/event.h"

/*
 * Appends the events of @text, a list in the syntax of pevents(1). One name may give
 * several: one for each core type, uncore box or matching tracepoint. A name that is
 * not known is an ERROR_NEGATIVE that offers the nearest ones.
 */
struct error *catalog_parse(struct catalog *c, const char *text, struct event_list *list);

/*
 * Appends the event of an `event` record. A record with a name alone is parsed, one without a
 * type gets that of its PMU here, and one that was made for another CPU is refused.
 */
struct error *catalog_adopt(struct catalog *c, const struct record *rec, struct event_list *list);
