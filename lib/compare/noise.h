/* What a metric may do though nothing has changed, where its values are too few to tell. */
#pragma once

#include "model/metrics.h"

/* So much noise is believed of one run of a time, and of two models of CPU. */
#define NOISE_MOST 2.2

struct noise {
	/* Logarithms of ratios. */
	double run;	    /* the most by which two single runs differ */
	double batch;	    /* and two batches */
	double least_batch; /* the deviation of batches, however alike a few have been */

	double grain; /* in its unit: how coarsely it is measured. Less is no change */
	bool follows_cpu;
};

/*
 * For a metric whose values are about @level. @between_batches is the percentage
 * allowed for a time.
 */
struct noise noise_of(const struct series *s, double level, double between_batches);

/* Does it count what the scheduler did, and so tell of the machine more than of the program? */
bool metric_is_about_machine(const struct series *s);

/* Did a clock, a counter or a benchmark harness come up with the values? */
bool metric_was_measured(const struct series *s);
