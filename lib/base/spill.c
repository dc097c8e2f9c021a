#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

#define TAIL_MAX (32 * KIB)
#define SCRATCH_NAME "a scratch file"

struct error *spill_file_append(struct spill_file *f, struct str bytes)
{
	if (!f->is_open) {
		TRY(file_scratch(&f->fd));
		f->is_open = true;
	}
	lseek(f->fd, (off_t)f->size, SEEK_SET);
	TRY(error_remedy(fd_write_all(f->fd, SCRATCH_NAME, bytes),
			 "set TMPDIR to a place with more room"));
	f->size += bytes.len;
	f->kept += bytes.len;
	return NULL;
}

struct error *spill_file_read(const struct spill_file *f, uint64_t offset, void *out, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = pread(f->fd, (char *)out + done, len - done, (off_t)(offset + done));

		if (got <= 0)
			return error_os(got ? errno : EIO, SCRATCH_NAME ": cannot read");
		done += (size_t)got;
	}
	return NULL;
}

void spill_file_discard(struct spill_file *f, uint64_t offset, size_t len)
{
	fallocate(f->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)len);
	f->kept -= len;
	if (!f->kept)
		f->size = 0;
}

void spill_file_release(struct spill_file *f)
{
	if (f->is_open)
		close(f->fd);
	*f = (struct spill_file){ 0 };
}

static struct error *write_tail(struct spill_file *f, struct spill *s)
{
	struct spill_extent extent = { s->spilt, f->size };

	TRY(spill_file_append(f, buf_str(&s->tail)));
	if (!vec_push(&s->extents, extent))
		return error_nomem();
	s->spilt += s->tail.len;
	buf_clear(&s->tail);
	return NULL;
}

struct error *spill_evict(struct spill_file *f, struct spill *s)
{
	if (s->tail.len)
		TRY(write_tail(f, s));
	buf_release(&s->tail);
	return NULL;
}

struct error *spill_append(struct spill_file *f, struct spill *s, struct str bytes)
{
	if (s->tail.len >= TAIL_MAX)
		TRY(write_tail(f, s));
	buf_put_str(&s->tail, bytes);
	return buf_error(&s->tail);
}

static size_t extent_at(const struct spill *s, uint64_t pos)
{
	size_t low = 0, high = s->extents.len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (s->extents.items[middle].pos <= pos)
			low = middle;
		else
			high = middle;
	}
	return low;
}

struct error *spill_read(const struct spill_file *f, const struct spill *s, uint64_t pos, void *out,
			 size_t len)
{
	char *to = out;

	while (len && pos < s->spilt) {
		size_t i = extent_at(s, pos);
		const struct spill_extent *extent = &s->extents.items[i];
		uint64_t end = i + 1 < s->extents.len ? extent[1].pos : s->spilt;
		size_t part = MIN(len, end - pos);

		TRY(spill_file_read(f, extent->offset + pos - extent->pos, to, part));
		to += part;
		pos += part;
		len -= part;
	}
	if (len)
		memcpy(to, s->tail.data + (pos - s->spilt), len);
	return NULL;
}

struct error *spill_fetch(const struct spill_file *f, const struct spill *s, uint64_t pos,
			  uint64_t len, struct buf *out)
{
	char *to;

	len = MIN(len, spill_len(s) - pos);
	to = buf_reserve(out, len);
	if (!to)
		return error_nomem();
	TRY(spill_read(f, s, pos, to, len));
	out->len += len;
	return NULL;
}

void spill_release(struct spill *s)
{
	vec_release(&s->extents);
	buf_release(&s->tail);
	s->spilt = 0;
}
