/* Did it get worse, and where? */
#pragma once

#include "compare/finding.h"
#include "compare/match.h"

/* Fills @c, which borrows from the other three. Release it whatever the outcome. */
struct error *compare(struct comparison *c, const struct gate *gate, struct side_data *base,
		      struct side_data *target);

/* Its steps, each of which adds the findings of its kinds. */
struct error *compare_tests(struct comparison *c, const struct matches *m);
struct error *compare_metrics(struct comparison *c, const struct matches *m);
struct error *compare_functions(struct comparison *c, const struct matches *m);
