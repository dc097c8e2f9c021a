#include "pt/track.h"

#include <linux/perf_event.h>

enum { PERF_PADDING_MAX = 7 };

/* perf pads each chunk with zeroes that its offsets do not count. */
static void drop_padding(struct track *t, struct piece *last, uint64_t next_offset)
{
	static const char zeroes[PERF_PADDING_MAX];
	uint64_t excess = last->offset + last->len - next_offset;
	struct buf *tail = &t->bytes.tail;

	if (excess && excess <= PERF_PADDING_MAX && excess <= MIN(tail->len, last->len) &&
	    !memcmp(tail->data + tail->len - excess, zeroes, excess)) {
		tail->len -= excess;
		last->len -= excess;
	}
}

static struct error *add_data(struct track *t, struct spill_file *spill, uint64_t offset,
			      struct str data)
{
	bool joins = false;

	if (t->pieces.len) {
		struct piece *last = &vec_last(&t->pieces);

		drop_padding(t, last, offset);
		joins = last->offset + last->len == offset;
		last->loss_follows = !joins;
	}
	if (!joins &&
	    !vec_push(&t->pieces, (struct piece){ .pos = spill_len(&t->bytes), .offset = offset }))
		return error_nomem();
	TRY(spill_append(spill, &t->bytes, data));
	vec_last(&t->pieces).len += data.len;
	return NULL;
}

struct error *track_add(struct track *t, struct spill_file *spill, const struct record *aux)
{
	const uint64_t loss_flags = PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL;
	struct str data = record_str(aux, F_DATA);
	uint64_t offset = record_u64(aux, F_OFFSET);

	if (!record_has(aux, F_OFFSET) && t->pieces.len)
		offset = vec_last(&t->pieces).offset + vec_last(&t->pieces).len;
	if (!t->tsc_near)
		t->tsc_near = record_u64(aux, F_TSC);
	if ((record_u64(aux, F_FLAGS) & loss_flags) && !vec_push(&t->losses, offset + data.len))
		return error_nomem();
	return data.len ? add_data(t, spill, offset, data) : NULL;
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* How many bytes lie between @offset and the next loss. */
static uint64_t until_loss(const struct track *t, uint64_t offset)
{
	size_t low = 0, high = t->losses.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (t->losses.items[middle] > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low < t->losses.len ? t->losses.items[low] - offset : UINT64_MAX;
}

static bool split_piece(const struct track *from, struct piece rest, struct track *to)
{
	while (rest.len) {
		uint64_t len = until_loss(from, rest.offset);
		struct piece piece = rest;

		if (len <= rest.len) {
			piece.len = len;
			piece.loss_follows = true;
		}
		if (!vec_push(&to->pieces, piece))
			return false;
		rest.pos += piece.len;
		rest.offset += piece.len;
		rest.len -= piece.len;
	}
	return true;
}

struct error *track_finish(struct track *t)
{
	struct track split = { 0 };
	bool fits = true;

	vec_sort(&t->losses, compare_offsets);
	vec_for_each(piece, &t->pieces)
		fits = fits && split_piece(t, *piece, &split);
	vec_release(&t->pieces);
	vec_release(&t->losses);
	t->pieces = split.pieces;
	return fits ? NULL : error_nomem();
}

void track_release(struct track *t)
{
	spill_release(&t->bytes);
	vec_release(&t->pieces);
	vec_release(&t->losses);
}
