/*
 * A metric made ready for this machine: the metrics that it names are put in, all that is
 * constant is worked out, and only the events that then remain need counting.
 */
#pragma once

#include "events/event.h"
#include "events/expr.h"
#include "events/metric.h"

/* The value of an EXPR_NAME is the sum of `events` from args[0] up to args[1]. */
struct formula_step {
	enum expr_op op; /* EXPR_LITERAL is the duration */
	double number;
	size_t args[3]; /* earlier steps */
};

/* All zeroes is an empty one. */
struct formula {
	struct event_list events; /* the same may come twice */
	VEC(struct formula_step) steps;
	size_t result;
};

/* @whole_cpus is as for literal_value(). Release @f whatever the outcome. */
struct error *formula_make(struct formula *f, struct catalog *c, const struct definition *metric,
			   bool whole_cpus);

/* @counts has a value for each of its events, or NAN. So may the result be. */
struct error *formula_evaluate(const struct formula *f, const double *counts, double seconds,
			       double *value);

void formula_release(struct formula *f);
