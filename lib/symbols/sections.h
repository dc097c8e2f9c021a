/* An ELF file's sections as they are meant: inflated, and in a kernel module relocated. */
#pragma once

#include "base/arena.h"
#include "elf/file.h"

/* Where we take a kernel module's code to start. It keeps clear of what is not loaded, at 0. */
#define KERNEL_MODULE_BASE (UINT64_C(1) << 30)

struct section {
	uint64_t addr, size;
	bool code;
};

/* Every section of @f, by index. The array is in @arena. */
struct error *sections_place(const struct elf_file *f, struct arena *arena,
			     const struct section **sections, size_t *count);

/* Holds the sections that cannot be used as they are stored. All zeroes is an empty one. */
struct section_store {
	VEC(struct inflated *) inflated;
	struct arena arena;
};

void section_store_release(struct section_store *store);

/*
 * Lends a file that has the sections .debug_NAME of @f, for each of @names up to a NULL, ready
 * to be read: @f itself, or one in @store. Damage gives an ERROR_NEGATIVE.
 */
struct error *sections_unpack(const struct elf_file *f, const char *const *names,
			      struct section_store *store, const struct elf_file **out);

/* The section .debug_@name of such a file; empty if it is absent. */
struct str sections_debug(const struct elf_file *plain, const char *name);

/* Both, for a single section. */
struct error *sections_read_debug(const struct elf_file *f, const char *name,
				  struct section_store *store, struct str *out);

/* The ELF file that MiniDebugInfo keeps inside @f, to free; NULL if there is none. */
struct error *sections_read_mini(const struct elf_file *f, struct elf_file **out);
