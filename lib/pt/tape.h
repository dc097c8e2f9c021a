/*
 * Append-only runs of bytes that spill into one shared scratch file, so that a
 * trace of any length waits for its turn in little memory. All zeroes is an
 * empty tape, and a new reel.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

struct reel {
	int fd; /* open once `size` is not 0 */
	uint64_t size;
};

struct tape_extent {
	uint64_t pos, file_pos;
};

struct tape {
	VEC(struct tape_extent) extents;
	uint64_t spilt;	 /* how many bytes those hold */
	struct buf tail; /* the rest, with at least the last append */
};

static inline uint64_t tape_len(const struct tape *t)
{
	return t->spilt + t->tail.len;
}

struct error *tape_append(struct reel *reel, struct tape *t, struct str bytes);

/* Copies out @len bytes, all of which must exist. */
struct error *tape_read(const struct reel *reel, const struct tape *t, uint64_t pos, void *out,
			size_t len);

/* Appends to @out up to @len bytes from @pos on. */
struct error *tape_fetch(const struct reel *reel, const struct tape *t, uint64_t pos, uint64_t len,
			 struct buf *out);

void tape_release(struct tape *t);
void reel_release(struct reel *reel);
