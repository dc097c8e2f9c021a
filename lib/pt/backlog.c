#include "pt/backlog.h"

#include "base/cursor.h"

#define FETCH_SIZE (64 * KIB)

struct error *backlog_add(struct backlog *b, struct reel *reel, const struct record *rec)
{
	TRY(binary_encode(&b->encoder, &b->frames, rec));
	TRY(tape_append(reel, &b->tape, buf_str(&b->frames)));
	buf_clear(&b->frames);
	return NULL;
}

static struct error *fetch_more(struct backlog *b, const struct reel *reel)
{
	size_t kept;

	if (b->used)
		buf_drop(&b->frames, b->used);
	b->used = 0;
	kept = b->frames.len;
	TRY(tape_fetch(reel, &b->tape, b->fetched, MAX(kept, FETCH_SIZE), &b->frames));
	b->fetched += b->frames.len - kept;
	return NULL;
}

static struct error *read_next(struct backlog *b, const struct reel *reel)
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
		} else if (b->fetched < tape_len(&b->tape)) {
			TRY(fetch_more(b, reel));
		} else {
			break;
		}
	}
	return NULL;
}

struct error *backlog_play(struct backlog *b, const struct reel *reel, uint64_t time,
			   struct sink sink)
{
	for (;;) {
		if (!b->has_next)
			TRY(read_next(b, reel));
		if (!b->has_next || record_u64(&b->next, F_TIME) > time)
			return NULL;
		b->has_next = false;
		TRY(sink_put(sink, &b->next));
	}
}

void backlog_release(struct backlog *b)
{
	tape_release(&b->tape);
	binary_encoder_release(&b->encoder);
	binary_decoder_release(&b->decoder);
	buf_release(&b->frames);
	arena_release(&b->scratch);
}
