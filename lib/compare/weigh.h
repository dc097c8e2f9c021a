/* From the evidence on a measured metric to a change and its interval. */
#pragma once

#include "compare/evidence.h"
#include "compare/noise.h"
#include "stats/estimate.h"

/* What tells how sure a change is. */
enum basis {
	BASIS_EXACT,
	BASIS_PAIRS,
	BASIS_BATCHES,	 /* several, or the base's earlier revisions */
	BASIS_ALLOWANCE, /* one batch a side, so the noise between batches is assumed */
};

struct weighing {
	const struct evidence *evidence;
	struct noise noise;
	double confidence;
	size_t among;  /* so many metrics share it */
	double base;   /* the median of its values */
	double offset; /* noise and changes are relative to a value plus this */
	bool sequential, other_cpu, higher_is_better;
	const double *earlier; /* the base in earlier revisions, the oldest first */
	size_t revisions;
	double batches_each; /* that one of those stands for */
};

struct weighed {
	enum basis basis;
	struct interval change; /* in percent of the base plus the offset */
	double base;		/* the level that it is measured from */
	size_t revisions;	/* the earlier ones that had a say */
	double margin;		/* the logarithm of the worsening that noise may account for */
	double error;		/* of pairs: the standard error, as a share of the base */
	bool is_clear;		/* the runs of two batches differ beyond their own noise */
	bool is_calm;		/* no noisier than batches are allowed to be */
};

struct error *weigh(const struct weighing *w, struct weighed *out);
