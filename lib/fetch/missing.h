/* What a build needs that this machine does not have. */
#pragma once

#include "fetch/job.h"

/* The file that PATH gives for @name, or NULL. */
const char *find_program(struct job *job, struct str name);

/*
 * Checks the recipe's `programs`, and on Debian its `packages` and the `packagefile` in @tree.
 * A missing program is an error. A missing package is only a remark, since its files may have
 * come another way.
 */
struct error *missing_check(struct job *job, const char *tree);
