#include "pt/tape.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"

#define TAIL_MAX (32 * KIB)
#define SCRATCH_NAME "the scratch file for the trace"

static struct error *spill(struct reel *reel, struct tape *t)
{
	struct tape_extent extent = { t->spilt, reel->size };

	if (!reel->size)
		TRY(file_scratch(&reel->fd));
	reel->size += t->tail.len;
	TRY(error_remedy(fd_write_all(reel->fd, SCRATCH_NAME, buf_str(&t->tail)),
			 "set TMPDIR to a place with more room"));
	if (!vec_push(&t->extents, extent))
		return error_nomem();
	t->spilt += t->tail.len;
	buf_clear(&t->tail);
	return NULL;
}

struct error *tape_append(struct reel *reel, struct tape *t, struct str bytes)
{
	if (t->tail.len >= TAIL_MAX)
		TRY(spill(reel, t));
	buf_put_str(&t->tail, bytes);
	return buf_error(&t->tail);
}

static size_t extent_at(const struct tape *t, uint64_t pos)
{
	size_t low = 0, high = t->extents.len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (t->extents.items[middle].pos <= pos)
			low = middle;
		else
			high = middle;
	}
	return low;
}

struct error *tape_read(const struct reel *reel, const struct tape *t, uint64_t pos, void *out,
			size_t len)
{
	char *to = out;

	while (len && pos < t->spilt) {
		size_t i = extent_at(t, pos);
		const struct tape_extent *extent = &t->extents.items[i];
		uint64_t end = i + 1 < t->extents.len ? extent[1].pos : t->spilt;
		ssize_t got = pread(reel->fd, to, MIN(len, end - pos),
				    (off_t)(extent->file_pos + pos - extent->pos));

		if (got <= 0)
			return error_os(got ? errno : EIO, SCRATCH_NAME ": cannot read");
		to += got;
		pos += (size_t)got;
		len -= (size_t)got;
	}
	if (len)
		memcpy(to, t->tail.data + (pos - t->spilt), len);
	return NULL;
}

struct error *tape_fetch(const struct reel *reel, const struct tape *t, uint64_t pos, uint64_t len,
			 struct buf *out)
{
	char *to;

	len = MIN(len, tape_len(t) - pos);
	to = buf_reserve(out, len);
	if (!to)
		return error_nomem();
	TRY(tape_read(reel, t, pos, to, len));
	out->len += len;
	return NULL;
}

void tape_release(struct tape *t)
{
	vec_release(&t->extents);
	buf_release(&t->tail);
	t->spilt = 0;
}

void reel_release(struct reel *reel)
{
	if (reel->size)
		close(reel->fd);
	reel->size = 0;
}
