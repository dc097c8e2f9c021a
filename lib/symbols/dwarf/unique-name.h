/* What to call a function of a unit, so that no other goes by the same name. */
#pragma once

#include "base/strmap.h"
#include "symbols/dwarf/unit.h"
#include "symbols/namesakes.h"

/* What is known of the names in the whole file. Set `symbols`, and zero the rest. */
struct known_names {
	struct namesakes *symbols;
	struct strmap
		functions; /* of the units that were surveyed, by the last part of their names */
	bool whole;	   /* the caller has surveyed every unit */
	struct buf scratch;
};

/* Adds the functions of @u, unless that is done. */
struct error *unique_name_survey(struct known_names *known, struct compile_unit *u);

/* Appends to @out, which is empty, the name of @die: a function or an inlined call in @u. */
struct error *unique_name(struct known_names *known, struct compile_unit *u, Dwarf_Die *die,
			  struct buf *out);

void known_names_release(struct known_names *known);
