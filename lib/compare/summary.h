/* What the findings of a comparison come to. */
#pragma once

#include "compare/finding.h"

/* Sets the outcome of @c, its sensitivity and its geometric means. */
struct error *comparison_sum_up(struct comparison *c);
