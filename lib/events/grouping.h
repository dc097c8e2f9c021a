/*
 * Puts the events of metrics into groups. Those of one metric are best counted at the same
 * moments, and the fewer the groups, the longer each runs; but a group that needs more counters
 * than are free never runs at all. The kernel is asked what fits.
 */
#pragma once

#include "events/catalog.h"
#include "events/event.h"

/* The caller sets `catalog`, and zeroes the rest. */
struct grouping {
	struct catalog *catalog;
	VEC(struct counter_group) groups;
	struct event_list leaders; /* that some events cannot go without */
};

/* Borrows the strings of @events, and gives each its `group`: a number that only @g knows. */
struct error *grouping_add(struct grouping *g, event_vec *events);

/* Appends all the events to @list, each once for each group that has it. */
struct error *grouping_finish(struct grouping *g, struct event_list *list);

/* After that: where in the list one of the @events of grouping_add() is. */
size_t grouping_index(const struct grouping *g, const struct event *event);

void grouping_release(struct grouping *g);
