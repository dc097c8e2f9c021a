/* Which revision a run tested, as the user, the results and the project's repository tell. */
#pragma once

#include "store/tags.h"

/* The caller sets the first three members, any of which may be NULL, and zeroes the rest. */
struct tested {
	const char *commit, *branch, *count;

	struct arena arena;
	struct revision project; /* its commit is NULL until the current directory's git is asked */
	uint64_t date;		 /* when that was committed; 0 if git does not know it */
	bool shallow, remarked;
};

/*
 * Completes and overrides @own, which is what the results say: NULL for what they do
 * not. The branch is then as the store spells it. The strings last as long as @t.
 */
struct error *tested_settle(struct tested *t, struct revision *own, const struct diag *diag);

void tested_release(struct tested *t);
