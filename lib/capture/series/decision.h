/* Whether the pairs so far settle a comparison, by the rule of stats/stopping.h. */
#pragma once

#include "base/buf.h"
#include "base/strmap.h"
#include "stats/stopping.h"

/* One value of one run. */
struct pair_value {
	size_t variant;
	struct str benchmark, metric;
	uint64_t pair; /* from 1 */
	bool is_base;
	double value;
	double time; /* that it stands for, in nanoseconds; or 0 */
	bool higher_is_better;
	bool is_side; /* it can only convict: the runs do not go on for its sake */
};

/* The caller sets the first two members, and zeroes the rest. */
struct decision {
	double threshold;     /* in percent */
	double sample_period; /* in nanoseconds; 0 if no function is to be named */

	struct strmap metrics;
	size_t main_count;
	struct buf key;

	/* From decision_is_reached(): the main metric that is in most doubt, and its change. */
	struct str doubtful;
	struct interval change;
};

struct error *decision_add(struct decision *d, const struct pair_value *v);
bool decision_is_reached(struct decision *d);
void decision_release(struct decision *d);
