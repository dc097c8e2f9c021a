/*
 * The PMUs of the machine in question: those in its sysfs, read when first wanted. The
 * vendor's known ones stand in for a machine that is not at hand, and for missing cores.
 */
#pragma once

#include "base/table.h"
#include "events/definition.h"
#include "events/pmu.h"

struct board {
	/* The caller sets these, and zeroes the rest. */
	const char *sysfs; /* or NULL */
	const char *cpuid;
	bool elsewhere; /* sysfs does not describe it */

	bool listed;
	strvec names;
	struct table pmus; /* its arena holds all that was read */
};

/* They last as long as the board. */
typedef VEC(const struct pmu *) pmu_vec;

void board_release(struct board *b);

/* Each appends to @out, and may find nothing. */

/* What a user may call a PMU: its name or its family, a glob, and either without "uncore_". */
struct error *board_match(struct board *b, const char *text, pmu_vec *out);

/* Those that can count @def. */
struct error *board_pmus_for(struct board *b, const struct definition *def, pmu_vec *out);

/* The core PMUs of a hybrid CPU. */
struct error *board_hybrids(struct board *b, pmu_vec *out);

/* Visits the names that sysfs gives: those of the PMU @only if not NULL; @name if not NULL. */
struct error *board_aliases(struct board *b, const struct pmu *only, const char *name,
			    definition_visitor *visit, void *ctx);
