/*
 * Functions, inlined calls and lines from DWARF. libdw searches a whole unit for
 * each address, so we index units, and then functions, as they are first hit.
 * What is missing or damaged gives fewer answers, and debuginfo_trouble() says so.
 */
#pragma once

#include "elf/locate.h"
#include "symbols/namesakes.h"

struct debuginfo;

/* @f has the DWARF of @image, and @symbols its symbols. All of them must outlive *@out. */
struct error *debuginfo_open(const struct locator *locator, const struct image *image,
			     const struct elf_file *f, struct namesakes *symbols,
			     struct debuginfo **out);

/* Accepts NULL. */
void debuginfo_free(struct debuginfo *d);

/* Appends the name of the function at @addr, if any, and gives its range that holds @addr. */
struct error *debuginfo_function(struct debuginfo *d, uint64_t addr, struct buf *name,
				 uint64_t *start, uint64_t *end);

/* Adds the functions that are inlined at @addr to the LIST @names, the outermost first. */
struct error *debuginfo_inlined(struct debuginfo *d, uint64_t addr, struct buf *names);

/* Adds FILE:LINE, or else nothing, to the LIST @srcs for where each of those was called. */
struct error *debuginfo_call_lines(struct debuginfo *d, uint64_t addr, struct buf *srcs);

/* Appends the source file of @addr. *@line is 0 if that is unknown. */
struct error *debuginfo_line(struct debuginfo *d, uint64_t addr, struct buf *file, uint32_t *line);

/* Tells the user of the first thing that was needed and could not be read; or NULL. */
const char *debuginfo_trouble(const struct debuginfo *d);
