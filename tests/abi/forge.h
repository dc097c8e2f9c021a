/* Raw perf records built word by word, and the text of the stream records that they yield. */
#pragma once

#include <linux/perf_event.h>

#include "harness/unit.h"
#include "stream/text.h"

/* Two 32-bit fields in one word. */
#define PAIR(first, second) ((uint64_t)(uint32_t)(second) << 32 | (uint32_t)(first))

#define WORDS(b, ...) \
	buf_add(b, (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ }))

/* A string with its NUL, padded to whole words. */
static inline void forge_text(struct buf *b, const char *text)
{
	buf_puts(b, text);
	buf_repeat(b, '\0', 8 - strlen(text) % 8);
}

/* Returns what forge_end() wants. */
static inline size_t forge_begin(struct buf *b, uint32_t type, uint16_t misc)
{
	WORDS(b, PAIR(type, misc));
	return b->len - sizeof(struct perf_event_header);
}

static inline void forge_end(struct buf *b, size_t start)
{
	uint16_t size = (uint16_t)(b->len - start);

	memcpy(b->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

/* A record of nothing but words. */
#define FORGE(b, type, misc, ...)                           \
	do {                                                \
		size_t start_ = forge_begin(b, type, misc); \
		WORDS(b, __VA_ARGS__);                      \
		forge_end(b, start_);                       \
	} while (0)

static inline struct error *put_as_text(void *ctx, struct record *rec)
{
	struct buf *out = ctx;
	size_t start = out->len;

	TRY(text_encode(out, rec));
	for (size_t i = start; i < out->len; i++)
		if (out->data[i] == '\t')
			out->data[i] = ' ';
	return NULL;
}

/* Appends each record to @out as a line, with spaces for tabs. */
static inline struct sink text_sink(struct buf *out)
{
	return (struct sink){ put_as_text, out };
}

#define CHECK_HAS(b, part) \
	(strstr(buf_cstr(b), part) ? (void)0 : FAIL("no '%s' in:\n%.3000s", part, buf_cstr(b)))
#define CHECK_LACKS(b, part) \
	(strstr(buf_cstr(b), part) ? FAIL("'%s' is in:\n%.3000s", part, buf_cstr(b)) : (void)0)
