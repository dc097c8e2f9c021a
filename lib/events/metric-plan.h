/* The metrics that a user asked for, and where the events that they need are in a list. */
#pragma once

#include "events/formula.h"

struct planned_metric {
	const char *name; /* "ipc", or for one core type "cpu_atom/tma_retiring/" */
	const char *unit; /* or NULL */
	double scale;
	bool higher_is_better;
	struct formula formula;
	size_t *counted; /* for each of the formula's events, its index in the list */
};

/* All zeroes is an empty one. It outlives the catalog. */
struct metric_plan {
	VEC(struct planned_metric) metrics;
	struct strmap names; /* its arena holds all the rest */
};

/*
 * @text is NAME[:higher|:lower],... where a name is that of a metric or of a group. A metric
 * that this machine cannot give is an error, or in a group that has others a remark.
 * @whole_cpus is as for literal_value().
 */
struct error *metric_plan_add(struct metric_plan *plan, struct catalog *c, const char *text,
			      bool whole_cpus);

/* Appends the events of all its metrics to @list, in groups that fit this machine. */
struct error *metric_plan_finish(struct metric_plan *plan, struct catalog *c,
				 struct event_list *list);

void metric_plan_release(struct metric_plan *plan);
