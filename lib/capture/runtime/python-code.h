/*
 * The code objects of one process of CPython. One may be freed as soon as its
 * frame is gone, so it is read along with the frame, and waits for the stream.
 */
#pragma once

#include "capture/runtime/python-frames.h"
#include "capture/runtime/python-source.h"

/* Set `layout`, and zero the rest. */
struct python_codes {
	const struct python_layout *layout;
	struct idmap known; /* by address */
	uint64_t looks;
	bool read_names; /* the last look did not know all of its code */
	VEC(uint64_t) wanted;
	struct buf headers, name, file, lines, raw;

	VEC(struct python_source *) unwritten;
	uint64_t count;	   /* of all that have been read */
	uint64_t replaced; /* that count, when one last took the address of another */
};

/*
 * Turns the `instruction` of each frame into an address that a `jit` record will cover, and
 * drops the frames that are the interpreter's own. If one has no code, it drops them all.
 */
struct error *python_codes_resolve(struct python_codes *c, pid_t pid, struct python_stack *stack);

/* All zeroes is an empty one. */
struct python_backlog {
	VEC(struct python_source *) codes;
};

/* Moves to @out, which is empty, those still unwritten that had been read at that @count. */
struct error *python_codes_take(struct python_codes *c, uint64_t count, struct python_backlog *out);

/* Writes their `jit` records, to go before @sample, and releases @b. */
struct error *python_backlog_write(struct python_backlog *b, const struct record *sample,
				   struct sink out);

void python_codes_release(struct python_codes *c);
