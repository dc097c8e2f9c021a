/* All that unwinding and naming need to know about a processor. */
#pragma once

#include <elf.h>

#include "base/str.h"

/* Registers go by their DWARF numbers. Rules for higher ones are ignored. */
enum { REGS_MAX = 33 };

struct plt_layout {
	size_t header, stub; /* in bytes */
};

/* Machine code without CFI, to be read from `at` on. */
struct bare_code {
	struct str bytes; /* all that there is around it */
	size_t at;
	size_t start, end; /* of its function; equal if no symbol tells */
	bool returned;	   /* a call returns there */
};

enum inference {
	INFERRED_NOTHING,
	INFERRED_FRAME,
	INFERRED_ROOT,		   /* it goes on to stop the thread */
	INFERRED_NO_RETURN,	   /* it goes on for ever, or into a call that does not return */
	INFERRED_NO_FRAME_POINTER, /* nothing but that it keeps none */
};

enum { PT_REGS_WORDS_MAX = 36 };

/* The registers of a thread that is in the kernel, as the words of its struct pt_regs. */
struct pt_regs_layout {
	size_t words;
	const int8_t *word_of; /* each register */

	/* The address that the thread's call of futex() is about; 0 if it is in another. */
	uint64_t (*futex)(const uint64_t *words);

	bool (*is_32_bit)(const uint64_t *words); /* may be NULL */
};

struct frame_rules;
struct rule;

struct arch {
	unsigned elf_machine; /* EM_* */
	unsigned word;	      /* the size of an address */
	unsigned sp, fp, pc;
	uint64_t preserved; /* across a call, a bit for each register */
	uint64_t link;	    /* the bit of that in which a call leaves its return address, or 0 */

	/* The DWARF number of each register in perf_event's order, or -1. */
	const int8_t *from_perf;
	size_t nperf;

	struct pt_regs_layout pt_regs; /* only where arch_of_host() may give this */

	/* The frame at a function's first instruction, and once the frame pointer is set. */
	const struct frame_rules *at_entry, *by_frame_pointer;

	/* Does @code return from a signal handler? And its frame, unless CFI always tells it. */
	bool (*is_sigreturn)(struct str code);
	const struct frame_rules *at_sigreturn;
	size_t context_sp; /* where a ucontext_t has the stack pointer, if there is `pt_regs` */

	/* Does @code end in a call? May be NULL. */
	bool (*ends_in_call)(struct str code);

	/* Works out @rules from the code, with room for REGS_MAX in @saved. May be NULL. */
	enum inference (*infer_rules)(const struct bare_code *code, struct frame_rules *rules,
				      struct rule *saved);

	/* How far the function that starts @code reaches, by its branches. May be NULL. */
	size_t (*function_size)(struct str code);

	/* A return address as it was before it was signed, in a thread at @sp. May be NULL. */
	uint64_t (*without_signature)(uint64_t addr, uint64_t sp);

	/* Of the PLT section @code. NULL if its alignment tells. */
	struct plt_layout (*plt_layout)(struct str code);

	/* The GOT slot that the PLT stub @code, at @addr, jumps through; 0 if it is no stub. */
	uint64_t (*plt_slot)(struct str code, uint64_t addr, uint64_t got);

	/* The bytes that a relocation of @type fills with an address or offset. May be NULL. */
	size_t (*relocation_size)(uint64_t type);
};

static inline uint64_t arch_return_address(const struct arch *arch, uint64_t saved, uint64_t sp)
{
	return arch->without_signature ? arch->without_signature(saved, sp) : saved;
}

static inline bool code_starts(struct str code, struct str bytes)
{
	return code.len >= bytes.len && !memcmp(code.ptr, bytes.ptr, bytes.len);
}

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* For a thread of so many @bits on the `arch` of a run. NULL for an unknown processor. */
static inline const struct arch *arch_named(struct str name, unsigned bits)
{
	if (str_is(name, "aarch64") || str_is(name, "arm64"))
		return bits == 32 ? NULL : &arch_arm64;
	if (!name.len || str_is(name, "x86_64"))
		return bits == 32 ? &arch_i386 : &arch_x86_64;
	return str_starts(name, "i") && str_ends(name, "86") ? &arch_i386 : NULL;
}

/* That of the kernel that we run on, or NULL. */
static inline const struct arch *arch_of_host(void)
{
#if defined(__x86_64__)
	return &arch_x86_64;
#elif defined(__aarch64__)
	return &arch_arm64;
#else
	return NULL;
#endif
}

static inline const struct arch *arch_of_elf(unsigned machine, unsigned bits)
{
	const struct arch *arch = bits == 32		? &arch_i386 :
				  machine == EM_AARCH64 ? &arch_arm64 :
							  &arch_x86_64;

	return machine == arch->elf_machine ? arch : NULL;
}
