/*
 * The PMUs of the machine in question: those in its sysfs, read when first wanted. The
 * vendor's known ones stand in for a machine that is not at hand, and for missing cores.
 */
#pragma once

#include "base/strmap.h"
#include "events/definition.h"
#include "events/pmu.h"

struct pmu_set {
	/* The caller sets these, and zeroes the rest. */
	const char *sysfs; /* or NULL */
	const char *cpuid;
	bool elsewhere; /* sysfs does not describe it */

	bool listed;
	strvec names;
	struct strmap by_name; /* its arena holds all that was read */
};

/* They last as long as the set. */
typedef VEC(const struct pmu *) pmu_vec;

void pmu_set_release(struct pmu_set *set);

/* The next three append PMUs to @out, and may find none. */

/* What a user may call a PMU: its name or its family, a glob, and either without "uncore_". */
struct error *pmu_set_match(struct pmu_set *set, const char *text, pmu_vec *out);

/* Those that can count @def. */
struct error *pmu_set_for(struct pmu_set *set, const struct definition *def, pmu_vec *out);

/* The core PMUs of a hybrid CPU or a big.LITTLE, but for those whose CPUs are all offline. */
struct error *pmu_set_hybrids(struct pmu_set *set, pmu_vec *out);

/* Visits the names that sysfs gives: those of the PMU @only if not NULL; @name if not NULL. */
struct error *pmu_set_aliases(struct pmu_set *set, const struct pmu *only, const char *name,
			      definition_visitor *visit, void *ctx);
