/* What the user holds a target to. */
#pragma once

#include <math.h>

#include "compare/verdict.h"
#include "model/metrics.h"
#include "stats/stopping.h"

/* In percent: by how much a time may differ between two batches of the same code. */
#define DEFAULT_NOISE 25.0

/* A number for the metrics that a glob matches. */
struct metric_limit {
	char *glob;
	const char *text; /* as given, without the glob */
	double value;	  /* in that unit */
	struct unit unit; /* with an empty name if none was given */
};

typedef VEC(struct metric_limit) limitvec;

struct gate {
	double threshold, confidence, noise; /* in percent; the first is NAN unless it was given */
	limitvec thresholds, ceilings;
	strvec globs;	  /* the metrics that count; none is all */
	unsigned fail_on; /* a bit for each verdict */
	bool any_config;  /* pair runs whatever their configuration */
	bool wants_tree;
};

#define GATE_INIT                                                                     \
	{                                                                             \
		NAN, DEFAULT_CONFIDENCE, DEFAULT_NOISE,                               \
			.fail_on = 1 << VERDICT_REGRESSION | 1 << VERDICT_MISSING |   \
				   1 << VERDICT_SKIPPED | 1 << VERDICT_CONFIG_MISSING \
	}

/* Setters for an OPT_CALL whose target is a gate: [GLOB=]PERCENT, and GLOB=AMOUNT. */
struct error *option_threshold(const struct option_spec *spec, const char *text);
struct error *option_ceiling(const struct option_spec *spec, const char *text);

/* Does @glob match the name of the metric, or RUN/NAME? */
bool glob_matches_metric(const char *glob, struct str run, struct str name);

/* Is the metric among those that --gate names? All are, if it names none. */
bool gate_admits(const struct gate *gate, struct str run, struct str name);

/* The last of @limits that is for the metric, or NULL. */
const struct metric_limit *limit_for(const limitvec *limits, struct str run, struct str name);

/* For what has no threshold of its own. @until is that of a run, or NAN. */
double gate_threshold(const struct gate *gate, double until);

void gate_release(struct gate *gate);
