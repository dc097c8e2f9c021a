#include "pt/plan.h"

#include "base/heap.h"

/* More than any PSB+ takes. */
#define HEADER_ROOM ((size_t)512)
#define FETCH_SIZE (8 * KIB)

/* Where the next stretch of a track starts. */
struct plan_cursor {
	const struct track *track;
	const struct piece *piece; /* NULL at the end */
	uint64_t at;		   /* in it */
	uint64_t time;
	size_t serial; /* breaks ties */
};

static bool is_before(const struct plan_cursor *a, const struct plan_cursor *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

/* Has @bytes, which start at the cursor, hold @len bytes, or all that its piece has. */
static struct error *fetch(const struct plan *p, const struct plan_cursor *c, struct buf *bytes,
			   size_t len)
{
	len = MIN(len, c->piece->len - c->at);
	if (len <= bytes->len)
		return NULL;
	return spill_fetch(p->spill, &c->track->bytes, c->piece->pos + c->at + bytes->len,
			   len - bytes->len, bytes);
}

/* Fetches up to the first PSB from @from on and its header. *@psb is their length if none comes. */
static struct error *fetch_to_psb(const struct plan *p, const struct plan_cursor *c,
				  struct buf *bytes, size_t from, size_t limit, size_t *psb)
{
	for (;;) {
		TRY(fetch(p, c, bytes, from + MAX(FETCH_SIZE, from / 8)));
		*psb = psb_find(buf_str(bytes), from);
		if (*psb < bytes->len)
			break;
		if (bytes->len == c->piece->len - c->at || bytes->len >= limit)
			return NULL;
		from = bytes->len - PSB_SIZE;
	}
	TRY(fetch(p, c, bytes, *psb + HEADER_ROOM));
	*psb = psb_find(buf_str(bytes), *psb);
	return NULL;
}

static struct error *psb_time(const struct plan *p, const struct track *track, struct str psb,
			      uint64_t *time)
{
	struct packets packets;
	struct cue cue;

	TRY(packets_open(&packets, p->setup, psb, track->tsc_near));
	packets_next(&packets, &cue);
	*time = packets_time(&packets);
	packets_close(&packets);
	return NULL;
}

static void next_piece(struct plan_cursor *c)
{
	c->piece = c->piece == &vec_last(&c->track->pieces) ? NULL : c->piece + 1;
	c->at = 0;
}

/* Moves on to a PSB. Snapshots of a ring overlap, so it must be later than the time @seen. */
static struct error *synchronise(struct plan *p, struct plan_cursor *c, uint64_t seen)
{
	while (c->piece) {
		uint64_t time;
		size_t psb;

		buf_clear(&p->scratch);
		TRY(fetch_to_psb(p, c, &p->scratch, 0, 0, &psb));
		if (psb < p->scratch.len) {
			TRY(psb_time(p, c->track, str_skip(buf_str(&p->scratch), psb), &time));
			c->at += psb;
			c->time = MAX(c->time, time);
			if (!time || time > seen)
				break;
			c->at += PSB_SIZE;
		} else if (c->at + psb < c->piece->len) {
			c->at += psb - PSB_SIZE;
		} else {
			next_piece(c);
		}
	}
	return NULL;
}

struct error *plan_add(struct plan *p, const struct track *track, bool *usable)
{
	struct plan_cursor c = { .track = track,
				 .piece = track->pieces.items,
				 .serial = p->cursors.len };

	p->progress.total += spill_len(&track->bytes);
	TRY(synchronise(p, &c, 0));
	*usable = c.piece;
	if (!c.piece)
		return NULL;
	if (!vec_push(&p->cursors, c))
		return error_nomem();
	heap_sift_last(&p->cursors, is_before);
	return NULL;
}

static struct error *last_psb_time(const struct plan *p, const struct track *track,
				   struct str bytes, uint64_t *time)
{
	size_t last = 0;

	for (size_t at = 0; at < bytes.len; at = psb_find(bytes, at + PSB_SIZE))
		last = at;
	return psb_time(p, track, str_skip(bytes, last), time);
}

/* Fills all of @s but its contexts, and moves @c past it. *@until is when it is over. */
static struct error *cut(struct plan *p, struct plan_cursor *c, struct stretch *s, uint64_t *until)
{
	uint64_t time;

	buf_clear(&s->bytes);
	s->offset = c->piece->offset + c->at;
	s->tsc_near = c->track->tsc_near;
	TRY(fetch_to_psb(p, c, &s->bytes, p->size, p->size + PSB_DISTANCE_MAX, &s->len));
	c->at += s->len;
	if (s->len < s->bytes.len) {
		s->loss_follows = false;
		TRY(psb_time(p, c->track, str_skip(buf_str(&s->bytes), s->len), &time));
		c->time = MAX(c->time, time);
		*until = time ? c->time : UINT64_MAX;
		return NULL;
	}
	s->loss_follows = c->piece->loss_follows || c->at < c->piece->len;
	TRY(last_psb_time(p, c->track, buf_str(&s->bytes), &time));
	TRY(synchronise(p, c, time));
	*until = c->piece && c->time ? c->time : UINT64_MAX;
	return NULL;
}

struct error *plan_next(struct plan *p, struct stretch *stretch, struct placement *place)
{
	struct plan_cursor *first = p->cursors.items;
	uint64_t until;

	*place = (struct placement){ 0 };
	if (!p->cursors.len)
		return NULL;
	place->track = first->track;
	place->start = first->time;
	TRY(cut(p, first, stretch, &until));
	progress_add(&p->progress, stretch->len);
	place->next_start = first->piece ? first->time : UINT64_MAX;
	if (!first->piece)
		*first = p->cursors.items[--p->cursors.len];
	heap_sift_top(&p->cursors, is_before);
	return history_contexts(p->history, place->track, place->start, until, &stretch->contexts);
}

void plan_release(struct plan *p)
{
	progress_end(&p->progress);
	vec_release(&p->cursors);
	buf_release(&p->scratch);
}
