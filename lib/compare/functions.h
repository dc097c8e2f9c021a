/* Which functions account for a change. */
#pragma once

#include "compare/finding.h"
#include "compare/matches.h"

/* Adds its findings to @c. */
struct error *compare_functions(struct comparison *c, const struct matches *m);
