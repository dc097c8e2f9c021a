/* An ELF file, mapped into memory: its identity, its segments and its sections. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/str.h"
#include "base/vec.h"

/* A PT_LOAD. In a separate debug file only `vaddr` and `memsz` can be trusted. */
struct segment {
	uint64_t vaddr, memsz, offset, filesz;
	bool executable;
};

/* Read-only, and safe from writers as base/map.h tells. Thousands may be open. */
struct elf_file {
	Elf *elf;	    /* for libelf and libdw; not safe for threads, unlike the rest */
	char *path;	    /* where it was found */
	struct str bytes;   /* the whole file */
	struct str buildid; /* lower-case hex with a NUL after it; empty if it has none */
	unsigned machine;   /* EM_X86_64 and so on */
	unsigned type;	    /* ET_EXEC, ET_DYN, ET_REL */
	unsigned bits;	    /* 32 or 64 */
	struct stat st;	    /* zero if it came from memory */
	VEC(struct segment) segments;

	/* Private. */
	void *copy;
	bool mapped;
};

/* What is not ELF gives an error with ENOEXEC. A FIFO is refused without waiting. */
struct error *elf_file_open(const char *path, struct elf_file **out);

/* @fd stays the caller's, and may be closed at once. */
struct error *elf_file_from_fd(int fd, const char *name, struct elf_file **out);

/* The first borrows @bytes, which are aligned to 8; the second copies them. */
struct error *elf_file_borrow(struct str bytes, const char *name, struct elf_file **out);
struct error *elf_file_from_memory(struct str bytes, const char *name, struct elf_file **out);

/* The vDSO of this process, which is that of every process of its word size. */
struct error *elf_file_own_vdso(struct elf_file **out);

/* The vDSO that the 32-bit process @pid has between @start and @end, if we may read it. */
struct error *elf_file_compat_vdso(int64_t pid, uint64_t start, uint64_t end,
				   struct elf_file **out);

/* Accepts NULL. */
void elf_file_free(struct elf_file *f);

/* The address that symbols and DWARF use for a file @offset. False if no segment holds it. */
bool elf_file_vaddr(const struct elf_file *f, uint64_t offset, uint64_t *vaddr);

/* The bytes from @vaddr to the end of its segment; empty if the file holds none. */
struct str elf_file_code(const struct elf_file *f, uint64_t vaddr);

/* The first section called @name that has contents, or NULL. @header may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *f, const char *name, GElf_Shdr *header);

/* Its bytes as they are stored, compressed or not; empty if there is none. */
struct str elf_file_section_bytes(const struct elf_file *f, const char *name);

/* False for a separate debug file, whose code was left out. */
bool elf_file_has_code(const struct elf_file *f);
bool elf_file_has_symtab(const struct elf_file *f);
bool elf_file_has_dwarf(const struct elf_file *f);

/* Both of the above, so that the more telling of two files has the greater number. */
enum { DETAIL_SYMTAB = 1, DETAIL_DWARF = 2, DETAIL_ALL = 3 };
unsigned elf_file_detail(const struct elf_file *f);
