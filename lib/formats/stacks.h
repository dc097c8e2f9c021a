/* Other profilers' files, in which samples are summed by stack. */
#pragma once

#include "formats/format.h"

struct summed_stack {
	struct str event;
	struct str frames, dsos; /* LISTs, the root first. The second may be left out */
	struct str comm;	 /* may be left out */
	uint64_t samples, period;
};

/* Starts the run, in the batch that @hash names. */
struct error *begin_profile(const struct result_file *file, uint64_t hash);

/* Declares @event, and gives the sum of its periods as a count, which a gate can judge. */
struct error *put_total(const struct result_file *file, struct str event, uint64_t total,
			struct str unit);

struct error *put_stack(const struct result_file *file, const struct summed_stack *stack);
