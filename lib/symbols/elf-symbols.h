/* The functions that an ELF file names. The names are lent for as long as the file is open. */
#pragma once

#include "elf/file.h"
#include "symbols/symtab.h"

/* Adds those of the table of @type, SHT_SYMTAB or SHT_DYNSYM, if @f has it. */
struct error *elf_symbols_read(const struct elf_file *f, unsigned type, struct symtab *t);

struct variable {
	struct str name; /* mangled; empty if there is none */
	uint64_t start, size;
};

/* The variable that holds @addr, by the table of @type. It searches the whole table. */
struct variable elf_symbols_variable(const struct elf_file *f, unsigned type, uint64_t addr);

/* The name of the entry @index of the dynamic symbol table, or NULL. */
const char *elf_symbols_import(const struct elf_file *f, size_t index);
