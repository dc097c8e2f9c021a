/* Keeping one branch of a store, and its tags, in step with the remote "origin". */
#pragma once

#include "store/writer.h"

/*
 * Takes in what others have pushed. If they used the name of a tag that we have not
 * pushed, ours gets the next free number; two histories are joined by a merge.
 */
struct error *store_pull(struct store_writer *w, const char *branch);

/* Pushes the branch and its tags at once. Whoever loses a race pulls and tries again. */
struct error *store_push(struct store_writer *w, const char *branch);
