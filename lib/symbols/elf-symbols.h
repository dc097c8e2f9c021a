/* The functions that an ELF file names. The names are lent for as long as the file is open. */
#pragma once

#include "base/arena.h"
#include "elf/file.h"
#include "symbols/symtab.h"

/* Adds those of the table of @type, SHT_SYMTAB or SHT_DYNSYM, if @f has it. */
struct error *elf_symbols_read(const struct elf_file *f, unsigned type, struct symtab *t);

struct plt_stub {
	uint64_t start, end; /* equal if there is none */
	const char *callee;  /* NULL if it has no name, and then... */
	uint64_t resolver;   /* ...this may be the indirect function that chooses it */
};

/* The entry of a procedure linkage table that holds @addr. */
struct plt_stub elf_symbols_plt_stub(const struct elf_file *f, uint64_t addr);
