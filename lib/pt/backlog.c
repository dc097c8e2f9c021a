#include "pt/backlog.h"

#include "base/cursor.h"

#define FETCH_SIZE (64 * KIB)

struct error *backlog_add(struct backlog *b, struct spill_file *spill, const struct record *rec)
{
	TRY(binary_encode(&b->encoder, &b->frames, rec));
	TRY(spill_append(spill, &b->stored, buf_str(&b->frames)));
	buf_clear(&b->frames);
	return NULL;
}

static struct error *fetch_more(struct backlog *b, const struct spill_file *spill)
{
	size_t kept;

	if (b->used)
		buf_drop(&b->frames, b->used);
	b->used = 0;
	kept = b->frames.len;
	TRY(spill_fetch(spill, &b->stored, b->fetched, MAX(kept, FETCH_SIZE), &b->frames));
	b->fetched += b->frames.len - kept;
	return NULL;
}

static struct error *read_next(struct backlog *b, const struct spill_file *spill)
{
	arena_clear(&b->scratch);
	while (!b->has_next) {
		struct str rest = str_skip(buf_str(&b->frames), b->used);
		struct cursor c = cursor_on(rest.ptr, rest.len);
		enum frame_tag tag = cursor_u8(&c);
		struct str body = cursor_bytes(&c, cursor_varint(&c));

		if (!c.overrun) {
			b->used = b->frames.len - cursor_left(&c);
			TRY(binary_decode(&b->decoder, tag, body, &b->scratch, &b->next));
			b->has_next = tag == FRAME_RECORD;
		} else if (b->fetched < spill_len(&b->stored)) {
			TRY(fetch_more(b, spill));
		} else {
			break;
		}
	}
	return NULL;
}

struct error *backlog_play(struct backlog *b, const struct spill_file *spill, uint64_t time,
			   struct sink sink)
{
	for (;;) {
		if (!b->has_next)
			TRY(read_next(b, spill));
		if (!b->has_next || record_u64(&b->next, F_TIME) > time)
			return NULL;
		b->has_next = false;
		TRY(sink_put(sink, &b->next));
	}
}

void backlog_release(struct backlog *b)
{
	spill_release(&b->stored);
	binary_encoder_release(&b->encoder);
	binary_decoder_release(&b->decoder);
	buf_release(&b->frames);
	arena_release(&b->scratch);
}
