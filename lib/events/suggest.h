/* The ERROR_NEGATIVE for an unknown @name within the text @typed. It offers the nearest. */
#pragma once

#include "events/catalog.h"

/* It was meant as an event, on the PMU @only if that is not NULL. */
struct error *suggest_names(struct catalog *c, struct str typed, const char *name,
			    const struct pmu *only);

/* It was meant as a PMU or an event. */
struct error *suggest_pmus(struct catalog *c, struct str typed, const char *name);

/* It was meant as a metric or a group of them. */
struct error *suggest_metrics(struct catalog *c, const char *name);
