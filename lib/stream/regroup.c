#include "stream/regroup.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/vec.h"
#include "stream/text.h"

#define HELD_MAX (8 * MIB)
#define SCRATCH_NAME "a scratch file"

struct file_extent {
	off_t offset;
	size_t len;
};

struct group {
	VEC(struct file_extent) spilt; /* whole lines, in the file */
	struct buf held;	       /* the lines after those */
};

struct regroup {
	VEC(struct group) groups;
	size_t held;
	int fd; /* -1 until it is needed */
	off_t size;
	struct buf lines;
	struct arena scratch;
};

struct regroup *regroup_new(void)
{
	struct regroup *r = calloc(1, sizeof(*r));

	if (r)
		r->fd = -1;
	return r;
}

static void clear(struct regroup *r)
{
	vec_for_each(group, &r->groups) {
		vec_release(&group->spilt);
		buf_release(&group->held);
	}
	vec_release(&r->groups);
	buf_release(&r->lines);
	arena_release(&r->scratch);
	if (r->fd >= 0)
		close(r->fd);
	*r = (struct regroup){ .fd = -1 };
}

void regroup_free(struct regroup *r)
{
	if (r)
		clear(r);
	free(r);
}

static struct error *spill(struct regroup *r)
{
	if (r->fd < 0)
		TRY(file_scratch(&r->fd));
	vec_for_each(group, &r->groups) {
		if (!group->held.len)
			continue;
		TRY(fd_write_all(r->fd, SCRATCH_NAME, buf_str(&group->held)));
		if (!vec_push(&group->spilt, (struct file_extent){ r->size, group->held.len }))
			return error_nomem();
		r->size += (off_t)group->held.len;
		buf_release(&group->held);
	}
	r->held = 0;
	return NULL;
}

struct error *regroup_add(struct regroup *r, size_t group, const struct record *rec)
{
	struct buf *held;

	while (r->groups.len <= group)
		if (!vec_add(&r->groups))
			return error_nomem();
	held = &r->groups.items[group].held;
	r->held -= held->len;
	TRY(text_encode(held, rec));
	r->held += held->len;
	return r->held > HELD_MAX ? spill(r) : NULL;
}

static struct error *replay(struct regroup *r, struct str lines, struct sink sink)
{
	struct text_memory last = { 0 };
	struct record rec;
	struct str line;

	while (str_line(&lines, &line)) {
		arena_clear(&r->scratch);
		TRY(text_decode(&last, (char *)line.ptr, line.len, &r->scratch, &rec));
		TRY(sink_put(sink, &rec));
	}
	return NULL;
}

static struct error *replay_group(struct regroup *r, struct group *group, struct sink sink)
{
	vec_for_each(extent, &group->spilt) {
		char *lines = buf_reserve(&r->lines, extent->len + INPUT_SLACK);

		if (!lines)
			return error_nomem();
		errno = EIO;
		if (pread(r->fd, lines, extent->len, extent->offset) != (ssize_t)extent->len)
			return error_os(errno, SCRATCH_NAME ": cannot read");
		TRY(replay(r, (struct str){ lines, extent->len }, sink));
	}
	if (!buf_reserve(&group->held, INPUT_SLACK))
		return error_nomem();
	return replay(r, buf_str(&group->held), sink);
}

struct error *regroup_drain(struct regroup *r, struct sink sink)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < r->groups.len; i++)
		err = replay_group(r, &r->groups.items[i], sink);
	clear(r);
	return err;
}
