/* All that unwinding and naming need to know about a processor. */
#pragma once

#include "base/str.h"

/* Registers go by their DWARF numbers. Rules for higher ones are ignored. */
enum { REGS_MAX = 32 };

struct arch {
	unsigned elf_machine; /* EM_* */
	unsigned word;	      /* the size of an address */
	unsigned sp, fp, pc;
	uint32_t preserved; /* across a call, a bit for each register */

	/* The DWARF number of each register in perf_event's order, or -1. */
	const int8_t *from_perf;
	size_t nperf;

	/* The frame at a function's first instruction, and once the frame pointer is set. */
	const struct frame_rules *at_entry, *by_frame_pointer;

	/* Does @code return from a signal handler? And its frame, or NULL if CFI always tells it.
	 */
	bool (*is_sigreturn)(struct str code);
	const struct frame_rules *at_sigreturn;

	/* The GOT slot that the PLT stub @code, at @addr, jumps through; 0 if it is no stub. */
	uint64_t (*plt_slot)(struct str code, uint64_t addr, uint64_t got);

	/* How many bytes a relocation of @type fills with an address or offset; 0 for others. May
	 * be NULL. */
	size_t (*relocation_size)(uint64_t type);
};

static inline bool code_starts(struct str code, struct str bytes)
{
	return code.len >= bytes.len && !memcmp(code.ptr, bytes.ptr, bytes.len);
}

extern const struct arch arch_x86_64, arch_i386;

/* For a thread of so many @bits on the `arch` of a run. NULL for a processor that we do not know.
 */
static inline const struct arch *arch_named(struct str name, unsigned bits)
{
	if (str_is(name, "x86_64"))
		return bits == 32 ? &arch_i386 : &arch_x86_64;
	return str_starts(name, "i") && str_ends(name, "86") ? &arch_i386 : NULL;
}

static inline const struct arch *arch_of_elf(unsigned machine, unsigned bits)
{
	const struct arch *arch = bits == 32 ? &arch_i386 : &arch_x86_64;

	return machine == arch->elf_machine ? arch : NULL;
}
