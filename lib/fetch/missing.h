/* What a build needs that this machine does not have. */
#pragma once

#include "fetch/job.h"

/* The file that PATH gives for @name, or NULL. */
const char *find_program(struct job *job, struct str name);

/* Fails if one of the recipe's `programs` is missing, after a remark on its `packages`. */
struct error *missing_programs(struct job *job);

/*
 * On Debian, names those of the recipe's `packages`, and of the `packagefile` in @tree if that is
 * not NULL, that are missing. It is only a remark, since their files may have come another way.
 */
struct error *missing_packages(struct job *job, const char *tree);
