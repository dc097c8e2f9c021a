/* Records that wait in a spill buffer until decoding reaches their time. All zeroes is empty. */
#pragma once

#include "base/spill.h"
#include "stream/binary.h"

struct backlog {
	struct spill stored;
	struct binary_encoder encoder;
	struct binary_decoder decoder;
	struct buf frames; /* being written, or read */
	size_t used;	   /* of those */
	uint64_t fetched;  /* from `stored` */
	struct arena scratch;
	struct record next;
	bool has_next;
};

struct error *backlog_add(struct backlog *b, struct spill_file *spill, const struct record *rec);

/* Gives @sink the records before the first one later than @time. None may be added after this. */
struct error *backlog_play(struct backlog *b, const struct spill_file *spill, uint64_t time,
			   struct sink sink);

void backlog_release(struct backlog *b);
