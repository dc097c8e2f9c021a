/*
 * The binary encoding, as pstream(5) describes it. A frame is a tag, a varint
 * length and a body. No UTF-8 text holds a tag, so frames and lines can be told
 * apart wherever one ends.
 */
#pragma once

#include "base/strmap.h"
#include "stream/ustack-delta.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stacks are copied as they are");

enum frame_tag {
	FRAME_START = 0xf5,  /* the magic and the version; empties the tables */
	FRAME_SHAPE = 0xf6,  /* a record type and a list of fields; takes the next shape number */
	FRAME_RECORD = 0xf7, /* a shape's number, and a value for each of its fields */
};

#define BINARY_MAGIC "pstream"

/* What precedes bytes: a length follows the first two; the rest name a value in the table. */
enum { BYTES_ONCE, BYTES_KEEP, BYTES_KEPT };

/* A kind that only shapes know: a blob that comes as changes to the window. */
enum { KIND_DELTA = KIND_SPELT + 1 };

/* What a reader holds at most between two starts. */
enum { BINARY_SHAPES_MAX = 4096, BINARY_VALUES_MAX = 1 << 20 };
#define BINARY_TABLE_MAX (64 * MIB)
#define BINARY_KEPT_MAX (64 * KIB) /* of one value */

static inline bool is_frame_tag(char first)
{
	return (uint8_t)first >= FRAME_START && (uint8_t)first <= FRAME_RECORD;
}

enum { LENT_VALUES = 1 << 12, RECENT_SHAPES = 4 };

/* An entry of the encoder's `values`, filed by the address that it last came from. */
struct lent_value {
	const char *bytes;
	uint32_t len, code;
};

/* All zeroes is a new one. */
struct binary_encoder {
	/*
	 * The caller's, before the first record: bytes are cheap. Sending a stack again then beats
	 * looking it up, by 6% to 16% of a pipeline.
	 */
	bool repeats_stacks;

	bool started;
	struct strmap shapes, values;
	size_t bytes; /* in a reader's tables */

	struct encoder_shape *recent[REC_UNKNOWN + 1][RECENT_SHAPES]; /* the latest first */
	struct lent_value lent[LENT_VALUES];
	struct ustack_window window;
	struct buf scratch;
};

struct error *binary_encode(struct binary_encoder *enc, struct buf *out, const struct record *rec);
void binary_encoder_release(struct binary_encoder *enc);

/* All zeroes is a new one. */
struct binary_decoder {
	bool started;
	VEC(struct decoder_shape *) shapes;
	VEC(struct kept_value) values;
	struct arena arena; /* holds both */
	size_t bytes;
	struct ustack_window window;
	struct buf text;
};

/* Takes in one frame. A FRAME_RECORD fills @rec, which may point into @body and @scratch. */
struct error *binary_decode(struct binary_decoder *dec, enum frame_tag tag, struct str body,
			    struct arena *scratch, struct record *rec);

void binary_decoder_release(struct binary_decoder *dec);

/* NULL if we can read a stream of @version. */
struct error *stream_check_version(uint64_t version);
