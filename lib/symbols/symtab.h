/* A table of functions, sorted by address. All zeroes is an empty one. */
#pragma once

#include "base/str.h"
#include "base/vec.h"

enum symbol_flag {
	SYMBOL_LOCAL = 1 << 0,
	SYMBOL_WEAK = 1 << 1,
	SYMBOL_OBSOLETE = 1 << 2, /* a version that is kept for old programs */
	SYMBOL_UNSIZED = 1 << 3,  /* it ends at the next symbol, and after `size` at the latest */
	SYMBOL_NESTED = 1 << 4,	  /* it starts within a sized one; symtab_sort() sets this */
	SYMBOL_RESOLVER = 1 << 5, /* an IFUNC: it only returns the function to call */
};

struct symbol {
	uint64_t start;
	const char *name; /* borrowed */
	uint32_t size;
	uint16_t name_len; /* 0 if it ends in NUL, and may have an @VERSION */
	uint16_t flags;
	uint32_t file; /* for a local one, 1 + its place in `files`; or 0 */
};

struct symtab {
	VEC(struct symbol) symbols;
	strvec files;	    /* the sources that were linked, in order; borrowed */
	bool weak_is_alias; /* a weak name is never the public one */
};

/* Call after adding symbols. False when memory runs out. */
bool symtab_sort(struct symtab *t);

/* Of the names for what holds @addr, the one that callers know; or NULL. */
const struct symbol *symtab_find(const struct symtab *t, uint64_t addr);

uint64_t symtab_end_of(const struct symtab *t, const struct symbol *symbol);

/* Mangled, and without its version. */
struct str symbol_name(const struct symbol *symbol);

static inline void symtab_release(struct symtab *t)
{
	vec_release(&t->symbols);
	vec_release(&t->files);
}
