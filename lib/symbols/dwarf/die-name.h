/* What to call a function that only DWARF knows. */
#pragma once

#include <elfutils/libdw.h>

#include "base/buf.h"

/* Appends the name that a symbol for @die would demangle to; nothing if it has none. */
void die_put_name(struct buf *out, Dwarf_Die *die);
