/* What does not fit in memory waits in a scratch file. All zeroes is an empty one of either. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* The file, which is made when it is first needed. */
struct spill_file {
	int fd;
	bool is_open;
	uint64_t size;
	uint64_t kept; /* of that, what has not been discarded */
};

/* Appends @bytes, at the offset `size`. After a failure it is as it was. */
struct error *spill_file_append(struct spill_file *f, struct str bytes);

/* Another thread may call this while one appends. */
struct error *spill_file_read(const struct spill_file *f, uint64_t offset, void *out, size_t len);

/* Gives the disk space back. Once nothing is kept, `size` is 0 again. */
void spill_file_discard(struct spill_file *f, uint64_t offset, size_t len);

void spill_file_release(struct spill_file *f);

struct spill_extent {
	uint64_t pos, offset; /* in the buffer, and in the file */
};

/* A buffer that only grows, and keeps just its tail in memory. Many may share one file. */
struct spill {
	VEC(struct spill_extent) extents;
	uint64_t spilt;	 /* how many bytes those hold */
	struct buf tail; /* the rest, with at least the last append */
};

static inline uint64_t spill_len(const struct spill *s)
{
	return s->spilt + s->tail.len;
}

struct error *spill_append(struct spill_file *f, struct spill *s, struct str bytes);

/* Moves the tail to the file too, and frees its memory. */
struct error *spill_evict(struct spill_file *f, struct spill *s);

/* Copies out @len bytes, all of which must exist. */
struct error *spill_read(const struct spill_file *f, const struct spill *s, uint64_t pos, void *out,
			 size_t len);

/* Appends to @out up to @len bytes from @pos on. */
struct error *spill_fetch(const struct spill_file *f, const struct spill *s, uint64_t pos,
			  uint64_t len, struct buf *out);

void spill_release(struct spill *s);
