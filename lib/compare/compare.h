/* Did it get worse, and where? */
#pragma once

#include "compare/finding.h"

/* Fills @c, which borrows from the other three. Release it whatever the outcome. */
struct error *compare(struct comparison *c, const struct gate *gate, struct measured *base,
		      struct measured *target);
