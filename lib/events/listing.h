/* Walks over all the names that a catalog knows. */
#pragma once

#include "events/catalog.h"

/* Visits every name, on the PMU @only if that is not NULL. Tracepoints are left out. */
struct error *listing_names(struct catalog *c, const struct pmu *only, definition_visitor *visit,
			    void *ctx);
struct error *listing_tracepoints(struct catalog *c, definition_visitor *visit, void *ctx);

/*
 * Visits each name that the machine has a PMU for and that is not deprecated, if every one of
 * @words is in its name or its description, or is its PMU or a glob for its name, in any letter
 * case. The list ends in NULL. Metrics come too, with "metric" for their PMU.
 */
struct error *catalog_search(struct catalog *c, const char *const *words, definition_visitor *visit,
			     void *ctx);
