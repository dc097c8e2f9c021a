/* How far a profile can be trusted, and what would make it better. */
#pragma once

#include "model/view.h"

enum flaw { FLAW_LOST, FLAW_CUT_SHORT, FLAW_UNNAMED, FLAW_UNCOVERED, FLAWS };

/* All zeroes is empty. */
struct quality {
	double percent[FLAWS];	   /* NAN where it is not known */
	const char *remedy[FLAWS]; /* NULL where none is called for */
	const char *advice[FLAWS]; /* the share and the remedy in a sentence, if it matters */
	const char *statement;	   /* all the shares in a line; NULL if nothing was sampled */
	strvec remarks;		   /* the remedies as sentences, and whatever else is amiss */
	struct arena arena;
};

/* For programs. */
extern const char *const flaw_keys[FLAWS];

struct error *quality_assess(struct quality *q, const struct view *v);
void quality_release(struct quality *q);
