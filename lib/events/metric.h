/* The metrics of a catalog: the vendor's, and a few that any CPU has. */
#pragma once

#include "events/catalog.h"

/*
 * Visits the metrics called @name, one for each core type; or else those of the group @name;
 * or for NULL all. Letter case is ignored. Their strings last as long as the catalog.
 */
struct error *metrics_visit(struct catalog *c, const char *name, definition_visitor *visit,
			    void *ctx);

/* The one that a formula for @pmu means by @name. Its name is empty if there is none. */
struct error *metric_find(struct catalog *c, const char *name, const char *pmu,
			  struct definition *out);

/* Tables do not say, so this goes by the words of its name. */
bool metric_is_better_higher(const char *name);
