/* What is known of a thread in one frame: some registers, and a copy of its stack, or of parts. */
#pragma once

#include "unwind/arch.h"

struct stack_piece {
	struct str bytes;
	uint64_t addr;
};

struct frame {
	uint64_t regs[REGS_MAX];
	uint64_t known;	 /* a bit for each */
	bool sp_guessed; /* it is only a lower bound */
	unsigned word;	 /* the size of one */
	uint64_t floor;	 /* the stack pointer, during a step */
	struct stack_piece top, outer;
};

static inline bool frame_get(const struct frame *f, uint64_t reg, uint64_t *value)
{
	if (reg >= REGS_MAX || !(f->known >> reg & 1))
		return false;
	*value = f->regs[reg];
	return true;
}

static inline void frame_set(struct frame *f, unsigned reg, uint64_t value)
{
	f->regs[reg] = value;
	f->known |= UINT64_C(1) << reg;
}

static inline bool piece_holds(const struct stack_piece *piece, uint64_t addr, size_t size)
{
	return size <= piece->bytes.len && addr - piece->addr <= piece->bytes.len - size;
}

/* Reads a number of @size bytes, at most 8, if the copy has it. */
static inline bool frame_read(const struct frame *f, uint64_t addr, size_t size, uint64_t *value)
{
	const struct stack_piece *piece = piece_holds(&f->top, addr, size) ? &f->top : &f->outer;
	uint64_t number = 0;

	if (!piece_holds(piece, addr, size) || !piece->bytes.len)
		return false;
	memcpy(&number, piece->bytes.ptr + (addr - piece->addr), size);
	*value = number;
	return true;
}

static inline bool frame_read_word(const struct frame *f, uint64_t addr, uint64_t *value)
{
	return f->word == sizeof(uint32_t) ? frame_read(f, addr, sizeof(uint32_t), value) :
					     frame_read(f, addr, sizeof(uint64_t), value);
}
