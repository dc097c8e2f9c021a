/* The counters that `perf stat record` saves. */
#pragma once

#include "import/perf/attrs.h"

/* All zeroes is an empty one. */
struct counts {
	struct strmap readings; /* the latest for each event, CPU and thread */
};

/* Reads the body of a TOOL_STAT. */
struct error *counts_read(struct counts *counts, const struct attrs *attrs, struct cursor *c);

/* Gives @sink the total of each event, if there were readings. They have been announced. */
struct error *counts_put(const struct counts *counts, const struct attrs *attrs, struct sink sink);

void counts_release(struct counts *counts);
