/* Did it get worse, and where? */
#pragma once

#include "compare/finding.h"

/* Fills @c, which borrows from the other two. Release it whatever the outcome. */
struct error *compare(struct comparison *c, struct measured *base, struct measured *target);
