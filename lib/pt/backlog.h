/* Records that wait on a tape until decoding reaches their time. All zeroes is an empty one. */
#pragma once

#include "pt/tape.h"
#include "stream/binary.h"

struct backlog {
	struct tape tape;
	struct binary_encoder encoder;
	struct binary_decoder decoder;
	struct buf frames; /* being written, or read */
	size_t used;	   /* of those */
	uint64_t fetched;  /* from the tape */
	struct arena scratch;
	struct record next;
	bool has_next;
};

struct error *backlog_add(struct backlog *b, struct reel *reel, const struct record *rec);

/* Gives @sink the records before the first one later than @time. None may be added after this. */
struct error *backlog_play(struct backlog *b, const struct reel *reel, uint64_t time,
			   struct sink sink);

void backlog_release(struct backlog *b);
