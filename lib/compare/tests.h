/* Which tests fare worse or better than they did. */
#pragma once

#include "compare/finding.h"
#include "compare/matches.h"

/* Adds its findings to @c. */
struct error *compare_tests(struct comparison *c, const struct matches *m);
