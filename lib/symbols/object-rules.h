/* How to unwind at an address of an ELF file: by its tables, or else by its code. */
#pragma once

#include "symbols/object.h"
#include "unwind/rules.h"

/*
 * Lends the rules at @addr, or NULL if a frame pointer is all that may tell. If a call has
 * @returned, @addr is the byte before the return address.
 */
struct error *object_rules(struct object *o, uint64_t addr, bool returned,
			   const struct frame_rules **out);
