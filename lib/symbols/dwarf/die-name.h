/* What to call a function that only DWARF knows. */
#pragma once

#include <elfutils/libdw.h>

#include "base/buf.h"

/* Appends the name that a symbol for @die would demangle to; nothing if it has none. */
void die_put_name(struct buf *out, Dwarf_Die *die);

/* What that symbol would be called; or NULL, as GCC has it for C++ that is local to its file. */
const char *die_linkage_name(Dwarf_Die *die);

/* Is its language one with namespaces? */
bool die_has_scopes(Dwarf_Die *die);
