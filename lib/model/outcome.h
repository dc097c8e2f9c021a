/* The status of a test, in the many ways that test frameworks spell it. */
#pragma once

#include "base/str.h"

/* The best first. */
enum outcome {
	OUTCOME_PASSED,
	OUTCOME_XFAIL,	 /* failed as expected, which counts as a pass */
	OUTCOME_SKIPPED, /* also UNSUPPORTED, UNTESTED, UNRESOLVED and BLOCKED */
	OUTCOME_FAILED,	 /* also ERROR, XPASS, TIMEOUT, WARNING, and any word not known */
	OUTCOMES,
};

enum outcome outcome_of(struct str status);
bool outcome_is_known(struct str status);

/* The one spelling of @status, such as PASSED for "ok"; @status itself if it is not known. */
struct str outcome_name(struct str status);
