/* What the parts of the catalog share. Nothing outside this folder includes it. */
#pragma once

#include "events/catalog.h"
#include "events/cpuid.h"
#include "events/pmu-set.h"
#include "events/syntax.h"
#include "events/tables/vendor.h"

#define NO_TABLE "no vendor table for this CPU is at hand; 'pfetch events' gets them"

struct catalog {
	struct catalog_options options;
	const struct diag *diag;
	char host[CPUID_MAX];
	bool foreign; /* the CPU is not this machine's */
	struct pmu_set pmu_set;

	/* Through the functions below, which open them when first wanted. */
	struct vendor vendor;
	bool has_vendor;
	int tracefs;

	struct arena scratch; /* for one clause */
};

struct error *catalog_vendor(struct catalog *c, const struct vendor **out);
struct error *catalog_tracefs(struct catalog *c, int *fd);

/*
 * resolve.c: appends the events of @spec, whose modifiers are final and have a NUL after them.
 * Their strings are in the scratch arena, or last longer.
 */
struct error *resolve(struct catalog *c, const struct spec *spec, event_vec *out);

/* reverse.c: finds what the code @config is called on @pmu. If nothing, the name is empty. */
struct error *reverse_lookup(struct catalog *c, const struct pmu *pmu,
			     const uint64_t config[PMU_CONFIGS], struct definition *out);

/*
 * suggest.c: the ERROR_NEGATIVE for an unknown @name within the text @typed. It was meant as an
 * event, on the PMU @only if that is not NULL; or, for the second, as a PMU or an event.
 */
struct error *suggest_names(struct catalog *c, struct str typed, const char *name,
			    const struct pmu *only);
struct error *suggest_pmus(struct catalog *c, struct str typed, const char *name);

/* listing.c: visits every name, on the PMU @only if that is not NULL. Tracepoints are left out. */
struct error *listing_names(struct catalog *c, const struct pmu *only, definition_visitor *visit,
			    void *ctx);

/* Visits the tracepoints. */
struct error *listing_tracepoints(struct catalog *c, definition_visitor *visit, void *ctx);
