/* The events that the user asked for, or else the default ones. */
#pragma once

#include "capture/options.h"
#include "events/metric-plan.h"

struct choice {
	struct event_list list;
	struct metric_plan metrics;

	/* Then the first event is cycles, the last stands in for it, and any may be missing. */
	bool defaults;
};

/* The event "-" reads `event` records from standard input. Release @s whatever the outcome. */
struct error *choice_make(struct choice *s, const struct capture_options *opts,
			  const struct diag *diag);
void choice_release(struct choice *s);
