/* What a comparison finds: a verdict on each test, metric and function. */
#pragma once

#include "model/callpaths.h"

/* The worst first. */
enum verdict {
	VERDICT_REGRESSION,
	VERDICT_MISSING,
	VERDICT_SKIPPED,
	VERDICT_CONFIG_MISSING,
	VERDICT_INCONCLUSIVE,
	VERDICT_NEW,
	VERDICT_CONFIG_NEW,
	VERDICT_IMPROVEMENT,
	VERDICT_UNCHANGED,
	VERDICTS,
};

enum finding_kind {
	FINDING_TEST,
	FINDING_METRIC,
	FINDING_FUNCTION,
	FINDING_SUBTREE,
	FINDING_KINDS
};

extern const char *const verdict_names[VERDICTS];
extern const char *const finding_kind_names[FINDING_KINDS];

/* The numbers of a metric or a function. */
struct figures {
	struct unit unit;
	struct str given_unit;
	double value[SIDES];	  /* in the common unit; NAN on a side that has none */
	double change, low, high; /* in percent of the base; not finite where unknown */
	size_t runs[SIDES];
	bool paired;
	bool exact; /* so that it needed no test */
};

/* Its strings are borrowed from the comparison or from what was compared. */
struct finding {
	enum verdict verdict;
	enum finding_kind kind;
	struct str config, name, dso;
	struct str status[SIDES]; /* of a test; empty on a side that lacks it */
	struct figures *figures;  /* NULL for a test */
	double badness;		  /* orders those of one verdict */
	const char *note;	  /* what would settle it, or why it is so; or NULL */
	const char *path;	  /* the calls through which a function got slower; or NULL */
	bool gated;		  /* it counts towards the exit status */
	bool repeats;		  /* another finding says the same, and better */
};

struct gate {
	double threshold, confidence; /* in percent */
	strvec globs;		      /* the metrics that count; none is all */
	unsigned fail_on;	      /* a bit for each verdict */
	bool any_config;	      /* pair runs whatever their configuration */
	bool wants_tree;
};

enum {
	FAIL_ON_DEFAULT = 1 << VERDICT_REGRESSION | 1 << VERDICT_MISSING | 1 << VERDICT_SKIPPED |
			  1 << VERDICT_CONFIG_MISSING,
};

/* All zeroes is empty. */
struct comparison {
	const struct gate *gate;
	VEC(struct finding) findings; /* by kind, and then the worst first */
	size_t tests_compared;
	strvec remarks;
	struct view views[SIDES];
	struct callpaths paths; /* of both profiles, if the gate wants a tree */
	struct arena arena;
};

/* Adds a finding, with figures unless it is about a test. NULL when memory runs out. */
struct finding *finding_add(struct comparison *c, enum finding_kind kind, struct str config,
			    struct str name);

/* Takes a string that lasts as long as @c, or NULL if memory ran out for it. */
struct error *comparison_remark(struct comparison *c, const char *text);

int finding_compare(const void *a, const void *b);

static inline bool finding_fails(const struct comparison *c, const struct finding *f)
{
	return f->gated && c->gate->fail_on >> f->verdict & 1;
}

bool comparison_fails(const struct comparison *c);

void comparison_release(struct comparison *c);

/* The setter for an OPT_CALL whose target is a gate's fail_on. */
struct error *option_verdicts(const struct option_spec *spec, const char *text);
