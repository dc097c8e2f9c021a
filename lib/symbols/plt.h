/* The stubs through which a file calls into others. No symbol table lists them. */
#pragma once

#include "elf/file.h"
#include "unwind/arch.h"

enum { PLT_SECTIONS = 4 };

/* All zeroes is one without stubs. */
struct plt {
	const struct elf_file *file;
	const struct arch *arch;
	uint64_t got;
	struct plt_section {
		uint64_t start, size, stub_size;
	} sections[PLT_SECTIONS];
};

struct plt_stub {
	uint64_t start, end; /* both 0 if there is none */
	const char *callee;  /* NULL if it has no name, and then... */
	uint64_t resolver;   /* ...this may be the indirect function that chooses it */
};

/* It points into @f. */
struct plt plt_of(const struct elf_file *f, const struct arch *arch);

struct plt_stub plt_stub_at(const struct plt *plt, uint64_t addr);
