/* What a comparison finds: a verdict on each test, metric and function. */
#pragma once

#include "compare/gate.h"
#include "compare/history.h"
#include "compare/weigh.h"

enum finding_kind {
	FINDING_TEST,
	FINDING_CEILING, /* its base is what the user allows */
	FINDING_METRIC,
	FINDING_FUNCTION,
	FINDING_SUBTREE,
	FINDING_KINDS
};

extern const char *const finding_kind_names[FINDING_KINDS];

/* The numbers of a metric or a function. */
struct figures {
	struct unit unit;
	struct str given_unit;
	double value[SIDES];	  /* in the common unit; NAN on a side that has none */
	double change, low, high; /* in percent of the base; not finite where unknown */
	size_t runs[SIDES];
	bool paired;

	/* Of a metric that both sides have. */
	enum basis basis;
	const double *values[SIDES]; /* as many as runs; if paired, pair by pair. Or NULL */
	size_t batches[SIDES];	     /* 0 if paired */
	size_t revisions;	     /* before the base, from which its noise was learnt */
	double threshold;
	double detectable; /* the worsening, in percent, that would have failed the gate; or NAN */
	bool higher_is_better;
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
	bool is_aside;		  /* a metric that stands beside a wall time */
	bool is_suspect;	  /* inconclusive, though the runs clearly got worse */
	bool born_failing;	  /* a new test that fails, which counts as a regression does */
	bool repeats;		  /* another finding says the same, and better */
};

/* Of one metric over many benchmarks. */
struct geomean {
	struct str name;
	const struct figures *like; /* for the unit */
	size_t count;
	double value[SIDES];
};

/* What the gate could see: the slowdown, in percent, that it would have caught. */
struct sensitivity {
	size_t metrics;
	struct str name; /* of one of them */
	double median, most;
	double in_cpu_time; /* of a lone benchmark, if that is much less; or NAN */
};

enum gate_outcome { GATE_PASSED, GATE_FAILED, GATE_UNDECIDED };

/* Adds the revisions that came before the base to @h, at most @count of them. */
struct earlier_revisions {
	struct error *(*read)(void *ctx, size_t count, struct history *h);
	void *ctx;
};

/* The caller sets the first member, may set the second, and zeroes the rest. */
struct comparison {
	const struct gate *gate;
	struct earlier_revisions earlier;

	enum gate_outcome outcome;
	bool could_fail;
	VEC(struct finding) findings; /* by kind, and then the worst first */
	size_t tests_compared;
	double threshold; /* of what has none of its own */
	struct sensitivity sensitivity;
	VEC(struct geomean) geomeans;
	strvec remarks;
	struct view views[SIDES];
	struct callpaths paths; /* of both profiles, if the gate wants a tree */

	/* Private. */
	struct history history; /* of the base, which is its last revision */
	bool history_is_read;
	struct arena arena;
};

/* Adds a finding, with figures unless it is about a test. NULL when memory runs out. */
struct finding *finding_add(struct comparison *c, enum finding_kind kind, struct str config,
			    struct str name);

/* Adds to what @f->note says. */
PRINTF(3, 4)
struct error *finding_note(struct comparison *c, struct finding *f, const char *fmt, ...);

/* Takes a string that lasts as long as @c, or NULL if memory ran out for it. */
struct error *comparison_remark(struct comparison *c, const char *text);

/* Fills in @c->history, unless that is done. It stays empty if @base has none. */
struct error *comparison_read_history(struct comparison *c, const struct measured *base);

int finding_compare(const void *a, const void *b);

static inline bool finding_fails(const struct comparison *c, const struct finding *f)
{
	unsigned verdicts = 1U << f->verdict | (unsigned)f->born_failing << VERDICT_REGRESSION;

	return f->gated && c->gate->fail_on & verdicts;
}

static inline void figures_set_change(struct figures *f, struct interval percent)
{
	f->change = percent.value;
	f->low = percent.low;
	f->high = percent.high;
}

/* For what is never negative, and so cannot fall by more than all of it. */
void figures_floor(struct figures *f);

void comparison_release(struct comparison *c);
