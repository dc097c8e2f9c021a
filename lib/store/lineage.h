/*
 * Where a revision stands among those of its branch. Commit counts tell that, unless
 * the branch was rewritten or the clone is shallow. Only the project's repository can
 * say so, and readers do not have it; so it is asked when the revision is stored.
 */
#pragma once

#include "store/tested.h"

/*
 * Gives @rev a count that suits the sorted @tags if git could not, and appends the
 * lines for its commit's message that tags_load() reads.
 */
struct error *lineage_settle(const struct tested *t, const struct store_tags *tags,
			     struct revision *rev, struct buf *trailers);
