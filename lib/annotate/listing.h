/* One function, taken apart into instructions, each with its source line and its samples. */
#pragma once

#include "annotate/matches.h"
#include "annotate/sources.h"
#include "disasm/disasm.h"

struct listed_line {
	struct source_line source;
	struct hit_count tally; /* of all its instructions, wherever they are */
	uint32_t order;		/* of its first one */
};

struct listed_insn {
	uint64_t addr;
	struct decoded_insn decoded;
	struct str text;
	struct hit_count tally;
	const struct listed_line *line; /* NULL if it is unknown */
	unsigned label;			/* from 1, if a jump in the function leads here */

	/* Where it leads: to an instruction of the function, or to another, or neither. */
	const struct listed_insn *goes_to;
	struct function_extent callee;
};

/* All zeroes is an empty one. */
struct listing {
	struct function_extent function;
	struct str inlined; /* if not empty, the listing has only the code of this one */
	struct hit_count tally;
	VEC(struct listed_insn) insns;
	VEC(const struct listed_line *) lines; /* the hottest first */
	struct strmap storage;
};

/* A function whose code cannot be had gives an error that says why. */
struct error *listing_build(struct listing *l, const struct annotated_function *match,
			    const struct hits *hits, struct sources *sources);

void listing_release(struct listing *l);
