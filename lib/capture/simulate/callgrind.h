/* Callgrind's dumps, added up. They must be written with --compress-mangled=yes. */
#pragma once

#include "base/strmap.h"
#include "stream/record.h"

/* How many callers tell two stacks apart. With 16, Python starts in twice the time; with 30, four.
 */
#define CALLGRIND_CALLERS 16

/* All zeroes is empty. */
struct callgrind {
	struct strmap programs;
	struct strmap functions; /* a name, a NUL, and the name of its file if that is known */
	struct strmap stacks;	 /* indexes of a program and functions, leaf first, to a count */
	struct strmap homes;	 /* a function's name to the entry that has its file */
};

/* The part of a process's life that a dump covers. */
struct dump_span {
	uint64_t start, end; /* in basic blocks; a child goes on with its parent's numbers */
	struct str trigger;  /* borrowed from the dump */
};

struct error *callgrind_add(struct callgrind *c, struct str dump, struct dump_span *span);

/* Gives @out a named `sample` for each stack, and a `count` of them all unless there are none. */
struct error *callgrind_write(const struct callgrind *c, struct sink out);

void callgrind_release(struct callgrind *c);
