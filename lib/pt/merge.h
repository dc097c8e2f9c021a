/* Has the stretches of a plan walked, and gives their steps to an emitter in order of time. */
#pragma once

#include "pt/backlog.h"
#include "pt/emitter.h"
#include "pt/plan.h"

/* Before each step, the emitter gets the records of @backlog that are no later than it. */
struct error *merge_run(struct plan *plan, const struct walk_rules *rules, struct backlog *backlog,
			struct emitter *emitter);
