/* The values of one metric in a match, in the units that count as evidence. */
#pragma once

#include "compare/match.h"

struct side_values {
	size_t count;
	double *values;	  /* one for each pair; or all of them, batch by batch */
	double *unqueued; /* the same, had the runs never waited for a CPU */
	size_t batches, *batch_ends;
};

struct evidence {
	struct side_values of[SIDES];
	bool paired; /* then the counts are equal */
	bool queued; /* the unqueued values differ */
};

/* The value of @o, had its run never waited for a CPU. */
double unqueued(const struct series *s, const struct observation *o);

/* Either of @series may be NULL. The arrays are made in @arena. */
struct error *evidence_gather(struct evidence *e, const struct match *match,
			      const struct series *const series[SIDES], struct arena *arena);

static inline bool evidence_is_whole(const struct evidence *e)
{
	return e->of[SIDE_BASE].count && e->of[SIDE_TARGET].count;
}

/* Is each side one value that nothing measured? Neither of @series is NULL. */
bool evidence_is_exact(const struct evidence *e, const struct series *const series[SIDES]);
