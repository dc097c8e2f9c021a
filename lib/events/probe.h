/* Whether this machine can count an event. */
#pragma once

#include "events/catalog.h"
#include "events/event.h"

/*
 * Asks the kernel whether it can count a hardware @event. If not, an ERROR_NEGATIVE says why.
 * It passes whatever cannot be asked: other machines' events, and those that need privilege.
 */
struct error *catalog_probe(struct catalog *c, const struct event *event);

/* Would this machine count @events as one group, beside the NMI watchdog and its like? */
bool events_fit_together(const event_vec *events);
