/*
 * Where a call leaves its return address in a register, a function needs no frame record until
 * it makes a call of its own. A walk by frame pointer then misses the leaf's caller.
 */
#pragma once

#include "symbols/symbolizer.h"
#include "unwind/arch.h"

/* @chain is the user's part of such a walk, root first. Is @link a caller that it lacks? */
struct error *link_is_missing_caller(struct process_view *view, const struct arch *arch,
				     struct addrs chain, uint64_t link, bool *missing);
