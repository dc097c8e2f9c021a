/*
 * Callgrind gives a child a copy of the counts that its parent has not yet dumped, and drops
 * them in an exec. It dumps on entering a function that it knows by name, so a program without
 * symbols, or one that makes the system call itself, gets past it. This notices.
 */
#pragma once

#include "capture/simulate/callgrind.h"

/* All zeroes is empty. */
struct continuity {
	struct strmap processes; /* by the `pid` that they were given */
	struct strmap forks;	 /* by `end`: how many dumps were made for a child yet to come */
};

/* Valgrind has started on @pid: as the command, after a fork, or after an exec. */
struct error *continuity_start(struct continuity *c, struct str pid);

/* Takes the dumps in the order in which they were written. */
struct error *continuity_dump(struct continuity *c, struct str pid, const struct dump_span *span);

void continuity_release(struct continuity *c);
