/* Basic blocks: runs of instructions of which only the last can branch. */
#pragma once

#include <stdatomic.h>

#include "base/str.h"

/* How a block ends, and the other things that can happen in a walk. */
enum step_kind {
	/* The code says where these go. */
	STEP_PLAIN,
	STEP_JUMP,
	STEP_CALL,

	/* The trace does. */
	STEP_CONDITIONAL,
	STEP_INDIRECT_JUMP,
	STEP_INDIRECT_CALL,
	STEP_RETURN,
	STEP_FAR_JUMP,
	STEP_FAR_CALL,
	STEP_FAR_RETURN,
	STEP_VM_ENTRY,

	/* No instruction does these; see struct step. */
	STEP_INTERRUPT,
	STEP_ABORT,
	STEP_PAUSE,
	STEP_RESUME,
	STEP_GAP,
	STEP_COUNT,
	STEP_WHEN,
};

enum { BLOCK_INSNS_MAX = 255 };

/* It knows no load address, so all who map a file share its blocks. Only `next` ever changes. */
struct block {
	_Atomic(const struct block *) next[2]; /* when not taken, and when taken; NULL at first */
	int32_t displacement;		       /* from its end to the target of a direct branch */
	uint16_t size;
	uint8_t count, kind, bits;
	const char *bytes;
	uint8_t lengths[];
};

/*
 * Fills @b, which has room for BLOCK_INSNS_MAX lengths, from the start of @code.
 * It ends with the page of @vaddr, since the next may be mapped apart. Its
 * `count` is 0 if @code starts with no instruction.
 */
void block_decode(struct block *b, struct str code, uint64_t vaddr, unsigned bits);

/* From the start of @b to its instruction number @index. */
static inline unsigned block_offset(const struct block *b, unsigned index)
{
	unsigned offset = 0;

	for (unsigned i = 0; i < index; i++)
		offset += b->lengths[i];
	return offset;
}
