/* What a name stands for, whether a vendor's table says so, or sysfs. */
#pragma once

#include "base/error.h"

/* No string is NULL; one that does not apply is empty. */
struct definition {
	const char *name;
	const char *pmu;   /* "cpu" for any core's PMU, else a family as for pmu_in_family() */
	const char *terms; /* "event=0x3c,umask=0x1"; empty if the table gives no usable code */
	const char *summary, *details;
	const char *scale, *unit;
	const char *compat; /* a pattern for the `identifier` that the PMU must have */
	const char *formula,
		*groups; /* only a metric has these; its groups are between semicolons */
	bool deprecated;
};

#define DEFINITION_EMPTY ((struct definition){ "", "", "", "", "", "", "", "", "", "", false })

/* @def lasts until the call returns. An error ends the walk. */
typedef struct error *definition_visitor(void *ctx, const struct definition *def);
