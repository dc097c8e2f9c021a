/* Which metrics of the target are above what the user allows, whatever the base has. */
#pragma once

#include "compare/finding.h"
#include "compare/matches.h"

/* Adds its findings to @c. */
struct error *check_ceilings(struct comparison *c, const struct matches *m);
