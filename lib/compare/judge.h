/* From two sets of measurements to a change, an interval and a verdict. */
#pragma once

#include "compare/finding.h"
#include "compare/match.h"
#include "stats/rank.h"

struct evidence {
	double *values[SIDES];
	size_t count[SIDES]; /* neither is 0 */
	bool paired;	     /* then the counts are equal */
};

/* The chance of a false alarm that each of so many @comparisons may take: Bonferroni's. */
static inline double alpha_among(const struct gate *gate, size_t comparisons)
{
	return (100 - gate->confidence) / 100 / (double)MAX(comparisons, 1);
}

/* Fills in the counts, and as the values what @centre makes of a copy of each side. */
struct error *evidence_describe(const struct evidence *e, double (*centre)(double *, size_t),
				struct figures *out);

/* The shift from base to target by a rank test. It spoils the values. */
struct error *evidence_shift(struct evidence *e, struct rank_test *test, double alpha,
			     struct shift *out);

/* Gives @f the @shift, in percent of @base. A change from nothing is infinite. */
void figures_set_shift(struct figures *f, struct shift shift, double base);

/* For what is never negative, and so cannot fall by more than all of it. */
void figures_floor(struct figures *f);

/* By the change and the interval of @f. @threshold is in percent. */
enum verdict judge_figures(const struct figures *f, bool higher_is_better, double threshold);

/* Says in @f->note what would settle an inconclusive finding. */
struct error *advise(struct comparison *c, struct finding *f, bool higher_is_better,
		     double threshold, double alpha);

/* Makes @f inconclusive, if its runs were on different CPUs. */
struct error *doubt_cpus(struct comparison *c, struct finding *f, const struct match *match);
