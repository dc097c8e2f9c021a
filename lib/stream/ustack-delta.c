#include "stream/ustack-delta.h"

#include "base/hash.h"

/* The kernel copies no more. A lane has room for a copy that starts anywhere in such a span. */
#define SPAN (64 * KIB)
#define LANE (2 * SPAN)

/* One that a capture has added to runs on into the next lanes. */
#define COPY_MAX (512 * KIB)

/* Bytes are compared, and sent, in chunks of this size. */
enum { CHUNK = 32 };

void ustack_window_release(struct ustack_window *window)
{
	free(window->bytes);
	window->bytes = NULL;
}

static bool prepare(struct ustack_window *window)
{
	if (unlikely(!window->bytes))
		window->bytes = calloc(1, USTACK_WINDOW_SIZE);
	return window->bytes;
}

/* Any place would do, but this gives each word of a stack the same one every time. */
static size_t place_for(const struct record *sample)
{
	uint64_t sp = record_stack_pointer(sample);
	uint64_t lane = hash_u64(sp / SPAN + (record_u64(sample, F_PID) << 32));

	return lane % ((USTACK_WINDOW_SIZE - COPY_MAX) / LANE) * LANE + sp % SPAN;
}

static inline bool same_chunk(const char *a, const char *b)
{
	uint64_t __attribute__((vector_size(CHUNK / 2))) x[2], y[2], changed;

	memcpy(x, a, CHUNK);
	memcpy(y, b, CHUNK);
	changed = (x[0] ^ y[0]) | (x[1] ^ y[1]);
	return !(changed[0] | changed[1]);
}

/* Where, from @at on, the whole chunks of @copy stop being the @same as @old, or different. */
static inline size_t end_of_run(const char *old, struct str copy, size_t at, bool same)
{
	while (at + CHUNK <= copy.len && same_chunk(old + at, copy.ptr + at) == same)
		at += CHUNK;
	return at;
}

static void put_changes(struct buf *out, char *old, struct str copy)
{
	for (size_t at = 0, end; at < copy.len; at = end) {
		size_t start = end_of_run(old, copy, at, true);

		end = end_of_run(old, copy, start, false);
		if (copy.len - end < CHUNK)
			end = copy.len;
		buf_put_varint(out, start - at);
		buf_put_varint(out, end - start);
		buf_add(out, copy.ptr + start, end - start);
		memcpy(old + start, copy.ptr + start, end - start);
	}
}

void ustack_delta_encode(struct ustack_window *window, struct buf *out, const struct record *sample)
{
	struct str copy = record_str(sample, F_USTACK);
	bool fits = copy.len <= COPY_MAX && prepare(window);
	size_t place = place_for(sample);

	buf_put_varint(out, fits ? 1 + place : 0);
	buf_put_varint(out, copy.len);
	if (fits)
		put_changes(out, window->bytes + place, copy);
	else
		buf_put_str(out, copy);
}

static void take_changes(struct cursor *c, char *at, size_t left)
{
	while (left && !c->overrun) {
		uint64_t kept = cursor_varint(c);
		struct str changed = cursor_bytes(c, cursor_varint(c));

		if (kept > left || changed.len > left - kept) {
			cursor_fail(c);
			return;
		}
		at = mempcpy(at + kept, changed.ptr, changed.len);
		left -= kept + changed.len;
	}
}

bool ustack_delta_decode(struct ustack_window *window, struct cursor *c, struct str *out)
{
	uint64_t code = cursor_varint(c), len = cursor_varint(c), place = code - 1;

	if (code && (len > COPY_MAX || place > USTACK_WINDOW_SIZE - len))
		cursor_fail(c);
	if (!code || c->overrun) {
		*out = cursor_bytes(c, len);
		return true;
	}
	if (!prepare(window))
		return false;
	take_changes(c, window->bytes + place, len);
	*out = (struct str){ window->bytes + place, len };
	return true;
}
