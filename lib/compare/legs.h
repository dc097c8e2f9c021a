/* The legs of a matrix: runs of one configuration whose tests are judged apart. */
#pragma once

#include "base/strmap.h"
#include "model/runs.h"

/* The ways in which they are told apart, the surest first. */
enum leg_kind { LEG_SERIES, LEG_FILE, LEG_DIRECTORY, LEG_KINDS };

/* Empty if @run is in no leg of that @kind. */
struct str leg_of(const struct run *run, enum leg_kind kind);

/* What may be a leg in a history. */
struct leg {
	struct str name;
	bool lasts;    /* a series, or in two revisions in a row, unlike the file of a rerun */
	uint32_t next; /* private: the revision after the last that had it */
};

struct run_legs {
	const struct leg *of[LEG_KINDS];
};

/* Notes in @known that @revision has the legs of @run. NULL when memory runs out. */
const struct run_legs *legs_note(struct strmap known[LEG_KINDS], const struct run *run,
				 uint32_t revision);
