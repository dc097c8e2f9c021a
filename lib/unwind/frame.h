/* What is known of a thread in one frame: some registers, and a copy of the top of its stack. */
#pragma once

#include "unwind/arch.h"

struct frame {
	uint64_t regs[REGS_MAX];
	uint64_t known;	 /* a bit for each */
	bool sp_guessed; /* it is only a lower bound */
	unsigned word;	 /* the size of one */
	struct str stack;
	uint64_t stack_addr;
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

/* Reads a number of @size bytes, at most 8, if the copy has it. */
static inline bool frame_read(const struct frame *f, uint64_t addr, size_t size, uint64_t *value)
{
	uint64_t offset = addr - f->stack_addr, number = 0;

	if (f->stack.len < size || offset > f->stack.len - size)
		return false;
	memcpy(&number, f->stack.ptr + offset, size);
	*value = number;
	return true;
}

static inline bool frame_read_word(const struct frame *f, uint64_t addr, uint64_t *value)
{
	return f->word == sizeof(uint32_t) ? frame_read(f, addr, sizeof(uint32_t), value) :
					     frame_read(f, addr, sizeof(uint64_t), value);
}
