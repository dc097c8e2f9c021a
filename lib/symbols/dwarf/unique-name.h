/* What to call a function of a unit, so that no other goes by the same name. */
#pragma once

#include "symbols/dwarf/unit.h"
#include "symbols/namesakes.h"

/* Appends to @out, which is empty, the name of @die: a function or an inlined call in @u. */
struct error *unique_name(struct compile_unit *u, struct namesakes *symbols, Dwarf_Die *die,
			  struct buf *out);
