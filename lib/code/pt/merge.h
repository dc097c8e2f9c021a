/* Has the stretches of a plan walked, and gives their steps to a scribe in order of time. */
#pragma once

#include "code/pt/backlog.h"
#include "code/pt/plan.h"
#include "code/pt/scribe.h"

/* Before each step, the scribe gets the records of @backlog that are no later than it. */
struct error *merge_run(struct plan *plan, const struct walk_rules *rules, struct backlog *backlog,
			struct scribe *scribe);
