/* What to call a function of a unit, so that no other goes by the same name. */
#pragma once

#include "base/strmap.h"
#include "symbols/dwarf/unit.h"
#include "symbols/namesakes.h"

/* What is known of the names in the whole file. */
struct known_names {
	struct namesakes *symbols;
	/* Static functions, to the unit that has one inlined; or if several do, to this table. */
	struct strmap inlined;
};

/* Adds the functions of @u to `inlined`. */
struct error *unique_name_survey(struct known_names *known, struct compile_unit *u);

/* Appends to @out, which is empty, the name of @die: a function or an inlined call in @u. */
struct error *unique_name(struct known_names *known, struct compile_unit *u, Dwarf_Die *die,
			  struct buf *out);
