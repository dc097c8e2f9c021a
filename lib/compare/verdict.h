/* What can be said of a test, a metric or a function. */
#pragma once

#include "base/options.h"
#include "stats/estimate.h"

/* The worst first. */
enum verdict {
	VERDICT_REGRESSION,
	VERDICT_MISSING,
	VERDICT_SKIPPED,
	VERDICT_CONFIG_MISSING,
	VERDICT_INCONCLUSIVE,
	VERDICT_FLAKY,
	VERDICT_DRIFT,	 /* in a history: a change that no one commit made */
	VERDICT_MACHINE, /* in a history: a change that came with another machine */
	VERDICT_NEW,
	VERDICT_CONFIG_NEW,
	VERDICT_IMPROVEMENT,
	VERDICT_UNCHANGED,
	VERDICTS,
};

extern const char *const verdict_names[VERDICTS];

enum verdict verdict_of_trend(enum trend trend);

/* The setter for an OPT_CALL whose target is an unsigned with a bit for each verdict. */
struct error *option_verdicts(const struct option_spec *spec, const char *text);
