/* How long a series goes on: for its repetitions, or until it is decided or out of time. */
#pragma once

#include "capture/options.h"
#include "capture/series/decision.h"

struct pace {
	const struct capture_options *opts;
	const struct diag *diag;
	struct decision decision;
	uint64_t began, round_began, shown_at;
	uint64_t longest; /* of the runs so far */
	uint64_t next_check;
};

void pace_start(struct pace *p, const struct capture_options *opts, const struct diag *diag);

/* Clears the line of progress. */
void pace_release(struct pace *p);

/* A run, be it a warm-up, has taken @wall. */
static inline void pace_note_run(struct pace *p, uint64_t wall)
{
	p->longest = MAX(p->longest, wall);
}

/* When a run that starts now is to be given up as hung; 0 for never. */
uint64_t pace_deadline(const struct pace *p);

/* Is another round to follow the @done ones? Shows progress, and says so if time runs out. */
bool pace_goes_on(struct pace *p, uint64_t done);
