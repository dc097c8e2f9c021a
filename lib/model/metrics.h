/* What `count` and `metric` records say, gathered over repetitions. */
#pragma once

#include "model/runs.h"
#include "model/unit.h"

struct observation {
	double value; /* in the common unit, scaled for the time that a counter was off */
	const struct run *run;
};

/* One quantity of one configuration. */
struct series {
	const struct config *config;
	struct str name, group;
	struct str command; /* of all its runs, unless the roles are merged or it has no say */
	struct unit unit;
	struct str given_unit; /* of the first value; unit.factor leads from it to the common one */
	enum role role;
	bool higher_is_better;
	bool noisy;		      /* it cannot be known from a single value */
	double counted;		      /* the least part of a run that its counter was on, up to 1 */
	struct str absent;	      /* why a run gave no value, or empty */
	VEC(struct observation) seen; /* in the order of their runs */

	/* Private: a run's counts for single threads or CPUs make a total if it has none. */
	const struct run *parts_of;
	double parts;
};

/* All zeroes is empty. */
struct metrics {
	bool merge_roles;     /* the caller's: all runs of a configuration share their series */
	struct strmap series; /* in order of arrival */
	struct strmap scales; /* of the current run's events */
	VEC(struct series *) in_parts;
	struct buf key;
};

/* Takes an `event`, `count` or `metric` of @run. Each @group has series of its own. */
struct error *metrics_add(struct metrics *m, const struct run *run, struct str group,
			  const struct record *rec);

/* Call it when a run is over. */
struct error *metrics_finish_run(struct metrics *m);

static inline size_t metrics_len(const struct metrics *m)
{
	return strmap_len(&m->series);
}

static inline struct series *metrics_at(const struct metrics *m, size_t index)
{
	return strmap_at(&m->series, index)->ptr;
}

/* The series of no group, or NULL. The roles must be merged. */
struct error *metrics_find(struct metrics *m, const struct config *config, struct str name,
			   struct series **out);

void metrics_release(struct metrics *m);

/* The *@count values that @run gave. */
const struct observation *series_of_run(const struct series *s, const struct run *run,
					size_t *count);

struct summary {
	double median, mean, deviation, least, most; /* NAN where there are too few values */
};

struct error *series_summarize(const struct series *s, struct summary *out);
