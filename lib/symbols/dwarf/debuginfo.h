/*
 * Functions, inlined calls and lines from DWARF. libdw searches a whole unit for
 * each address, so we index units, and then functions, as they are first hit.
 * What is damaged counts as absent.
 */
#pragma once

#include "base/buf.h"
#include "elf/file.h"

struct debuginfo;

/* @alt, which may be NULL, is what dwz moved out of @f. Both must outlive *@out. */
struct error *debuginfo_open(const struct elf_file *f, const struct elf_file *alt,
			     struct debuginfo **out);

/* Accepts NULL. */
void debuginfo_free(struct debuginfo *d);

/* Appends the name of the function at @addr, if any, and gives its range that holds @addr. */
struct error *debuginfo_function(struct debuginfo *d, uint64_t addr, struct buf *name,
				 uint64_t *start, uint64_t *end);

/* Adds the functions that are inlined at @addr to the LIST @names, the outermost first. */
struct error *debuginfo_inlined(struct debuginfo *d, uint64_t addr, struct buf *names);

/* Appends the source file of @addr. *@line is 0 if that is unknown. */
struct error *debuginfo_line(struct debuginfo *d, uint64_t addr, struct buf *file, uint32_t *line);

/* The name of a .dwo file that was needed and not found, or NULL. */
const char *debuginfo_missing_dwo(const struct debuginfo *d);
