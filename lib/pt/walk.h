/*
 * Follows a stretch of one track through the code, and writes down the steps.
 * A walk starts afresh at each PSB, so stretches can be walked in any order,
 * and on any thread.
 */
#pragma once

#include "pt/attribute.h"
#include "pt/graph.h"

/*
 * kind             ip              target                 also
 * a block's        its start       where it went, or 0    block; count of those executed
 * INTERRUPT ABORT  the next one    where it went
 * PAUSE            the next one    -                      ip may be 0
 * RESUME           the next one    -
 * GAP              the last known  the trace's offset     count is an enum gap_reason
 * COUNT            -               instructions since the last one
 * WHEN             the time, or 0  the index of the context; it holds for all that follows
 *
 * A block that was cut short, or whose branch was not taken, is STEP_PLAIN.
 */
struct step {
	uint64_t ip, target;
	const struct block *block;
	uint8_t kind, count;
};

#define STEP_BIT(kind) (1U << (kind))

/* What is the same for all walks of a run. */
struct walk_rules {
	struct graph *graph;
	const struct trace_setup *setup;
	unsigned wanted; /* the STEP_BITs of the kinds of block to write down */
	bool salvage;	 /* after a gap, go on from the next address of any kind */
};

struct stretch {
	struct buf bytes; /* from a PSB up to `len`, and then the next PSB+ if one follows */
	size_t len;
	uint64_t offset; /* of the first byte */
	uint64_t tsc_near;
	bool loss_follows;
	context_list contexts;
};

enum { RETURNS_KEPT = 64, BLOCK_MEMO_SIZE = 4096 };

/* Spares one thread the lock of one graph. All zeroes at first. */
struct block_memo {
	struct memo_slot {
		const struct code *code;
		uint64_t vaddr;
		const struct block *block;
	} slots[BLOCK_MEMO_SIZE];
};

/* All zeroes at first. It may walk any number of stretches in turn. */
struct walk {
	VEC(struct step) steps;
	bool done, out_of_memory;

	/* The rest is private. */
	const struct walk_rules *rules;
	const struct stretch *stretch;
	struct block_memo *memo;
	struct packets packets;
	struct attribution who;
	enum { TRACING_OFF, TRACING_ON, TRACING_ASTRAY, TRACING_OVERFLOWED } state;
	unsigned wanted, bits;
	uint64_t ip, retired;
	const struct block *block; /* at `ip`; NULL until it is looked up */
	struct window window, last_window;
	bool fresh;		 /* nothing has run since tracing resumed */
	enum step_kind diverted; /* a FUP has given the source of this, or else STEP_PLAIN */

	/* A ring, as in the CPU, for compressed returns. */
	struct pending_return {
		uint64_t ip;
		const struct block *call; /* NULL if the address space has changed since */
	} returns[RETURNS_KEPT];
	unsigned top, depth;
};

/* Both arguments must last until the walk is done. */
struct error *walk_start(struct walk *w, const struct walk_rules *rules,
			 const struct stretch *stretch);

/* Replaces `steps` with a bounded number of the next ones. */
void walk_on(struct walk *w, struct block_memo *memo);

void walk_release(struct walk *w);
