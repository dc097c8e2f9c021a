/* The addresses of a split unit's entries, which take its skeleton to work out. */
#pragma once

#include "symbols/dwarf/spans.h"
#include "symbols/dwarf/split.h"

/* Adds the code of @die, an entry of @u, to @spans. */
struct error *split_add_ranges(const struct split_unit *u, Dwarf_Die *die, struct spans *spans,
			       void *value);
