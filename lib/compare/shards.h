/*
 * Jobs that share a commit's benchmarks store them one by one, so a baseline may
 * lack some. Those would pass as new, however slow they have become.
 */
#pragma once

#include "compare/roles.h"
#include "source/source.h"

/*
 * Gives @base, which was read from @source, the configurations and metrics that only
 * @target has, each from the last of a few earlier revisions to have it.
 */
struct error *complete_baseline(struct measured *base, const struct source *source,
				const struct measured *target, const struct diag *diag);
