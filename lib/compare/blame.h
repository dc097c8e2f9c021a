/* Which function accounts for each step of a history. */
#pragma once

#include "compare/changes.h"
#include "compare/revisions.h"

/* Compares the profiles on either side of the latest steps of @c, which was made from @r. */
struct error *history_blame(struct history_changes *c, const struct stored_revisions *r);
