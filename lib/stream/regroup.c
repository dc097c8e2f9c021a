#include "stream/regroup.h"

#include "base/spill.h"
#include "stream/text.h"

#define HELD_MAX (8 * MIB)
#define FETCH_SIZE (64 * KIB)

struct regroup {
	VEC(struct spill) groups; /* of lines */
	struct spill_file file;
	size_t held; /* in all their tails */
	struct buf lines;
	struct arena scratch;
};

struct regroup *regroup_new(void)
{
	return calloc(1, sizeof(struct regroup));
}

static void clear(struct regroup *r)
{
	vec_for_each(group, &r->groups)
		spill_release(group);
	vec_release(&r->groups);
	spill_file_release(&r->file);
	buf_release(&r->lines);
	arena_release(&r->scratch);
	r->held = 0;
}

void regroup_free(struct regroup *r)
{
	if (r)
		clear(r);
	free(r);
}

struct error *regroup_add(struct regroup *r, size_t number, const struct record *rec)
{
	struct spill *to;

	while (r->groups.len <= number)
		if (!vec_add(&r->groups))
			return error_nomem();
	to = &r->groups.items[number];
	buf_clear(&r->lines);
	TRY(text_encode(&r->lines, rec));
	r->held -= to->tail.len;
	TRY(spill_append(&r->file, to, buf_str(&r->lines)));
	r->held += to->tail.len;
	if (r->held <= HELD_MAX)
		return NULL;
	vec_for_each(group, &r->groups)
		TRY(spill_evict(&r->file, group));
	r->held = 0;
	return NULL;
}

/* Leaves an unfinished line. */
static struct error *replay_lines(struct regroup *r, struct sink sink)
{
	char *line = buf_reserve(&r->lines, INPUT_SLACK) ? r->lines.data : NULL, *end;
	struct record rec;

	if (!line)
		return error_nomem();
	for (; (end = memchr(line, '\n', r->lines.len - (size_t)(line - r->lines.data)));
	     line = end + 1) {
		arena_clear(&r->scratch);
		TRY(text_decode(line, (size_t)(end - line), &r->scratch, &rec));
		TRY(sink_put(sink, &rec));
	}
	buf_drop(&r->lines, (size_t)(line - r->lines.data));
	return NULL;
}

static struct error *replay_group(struct regroup *r, const struct spill *group, struct sink sink)
{
	buf_clear(&r->lines);
	for (uint64_t pos = 0, len; pos < spill_len(group); pos += len) {
		len = MAX(FETCH_SIZE, r->lines.len);
		TRY(spill_fetch(&r->file, group, pos, len, &r->lines));
		TRY(replay_lines(r, sink));
	}
	return NULL;
}

struct error *regroup_drain(struct regroup *r, struct sink sink)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < r->groups.len; i++)
		err = replay_group(r, &r->groups.items[i], sink);
	clear(r);
	return err;
}
