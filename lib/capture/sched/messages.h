/* What the scheduler's BPF programs say, as records. */
#pragma once

#include "capture/sched/programs.h"

/* Gives @out the `wakeup`, sample or `schedstat` that is in the `raw` field of @carrier. */
struct error *put_sched_message(const struct record *carrier, struct task_stack *scratch,
				struct sink out);

/* Gives @out a `schedstat` and a sample for each profiled thread that is waiting now. */
struct error *put_sleepers(struct sched_programs *p, bool with_stacks, struct task_stack *scratch,
			   struct sink out);
