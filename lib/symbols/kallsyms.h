/* The text of /proc/kallsyms. Tables that are made from it borrow its names. */
#pragma once

#include "base/buf.h"
#include "symbols/symtab.h"

/* The address of the kernel's symbol @name; 0 if that is absent or hidden. */
uint64_t kallsyms_address_of(struct str text, struct str name);

/* The lines for the kernel itself, without its modules. */
struct str kallsyms_of_kernel(struct str text);

/* Of those, which are in order, the few that say what is at @addr. */
struct str kallsyms_lines_near(struct str text, uint64_t addr);

/* Fills @t with the functions in the result of either. */
struct error *kallsyms_read_kernel(struct str text, struct symtab *t);

/* The lines from the first to the last of the module @name. */
struct str kallsyms_of_module(struct str text, struct str name);

/* Of those, fills @t with the functions between @start and @end, with @start moved to @base. */
struct error *kallsyms_read_module(struct str text, uint64_t start, uint64_t end, uint64_t base,
				   struct symtab *t);

/* The functions of the kernel or of one module, by name. Set `text`, and zero the rest. */
struct kallsyms_index {
	struct str text;
	uint32_t *slots; /* to free; each the offset of a name, or 0 */
	size_t mask;
};

/*
 * The list names no source files, so static functions of one name go by the order in which they
 * were linked. Appends "#2" or the like to @out unless @symbol, which is from `text`, is the first.
 */
struct error *kallsyms_put_rank(struct kallsyms_index *index, const struct symbol *symbol,
				struct buf *out);
