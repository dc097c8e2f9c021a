/* A live view of the stream on standard input, on the terminal. */
#pragma once

#include "model/selection.h"

struct top_options {
	struct selection selection;
	uint64_t span;	/* how far back it looks, in nanoseconds */
	uint64_t delay; /* between two snapshots */
	int stop_fd;	/* it ends once this can be read */
};

/* Returns when the user quits, with the terminal as it was. The locale's LC_CTYPE must be set. */
struct error *top_run(const struct top_options *opts);
