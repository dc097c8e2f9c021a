/* Which counters and metrics changed. */
#pragma once

#include "compare/finding.h"
#include "compare/matches.h"

/* Adds its findings to @c. */
struct error *compare_metrics(struct comparison *c, const struct matches *m);
