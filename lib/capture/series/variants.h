/* The commands of a benchmark, once for each combination of the values of --vary. */
#pragma once

#include "base/arena.h"
#include "capture/options.h"

/* Each {KEY} is replaced by its value. What the user has not given is NULL. */
struct variant {
	const char *const *target, *const *base, *const *prepare;
	const char *results;
	strvec settings; /* KEY=VALUE */
};

/* All zeroes is empty. */
struct variants {
	VEC(struct variant) all;
	struct arena arena;
};

/* Without --vary there is one. Release @v whatever the outcome. */
struct error *variants_expand(struct variants *v, const struct capture_options *opts);
void variants_release(struct variants *v);
