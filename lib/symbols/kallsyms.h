/* The text of /proc/kallsyms. Tables that are made from it borrow its names. */
#pragma once

#include "base/error.h"
#include "symbols/symtab.h"

/* The address of the kernel's symbol @name; 0 if that is absent or hidden. */
uint64_t kallsyms_address_of(struct str text, struct str name);

/* The lines for the kernel itself, without its modules. */
struct str kallsyms_of_kernel(struct str text);

/* Of those, which are in order, the few that say what is at @addr. */
struct str kallsyms_lines_near(struct str text, uint64_t addr);

/* Fills @t with the functions in the result of either. */
struct error *kallsyms_read_kernel(struct str text, struct symtab *t);

/* Fills @t with those of the module @name between @start and @end, with @start moved to @base. */
struct error *kallsyms_read_module(struct str text, struct str name, uint64_t start, uint64_t end,
				   uint64_t base, struct symtab *t);
