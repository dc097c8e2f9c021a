/* A module as those see it who make one. */
#pragma once

#include "base/idmap.h"
#include "base/strmap.h"
#include "symbols/module.h"
#include "symbols/object.h"

enum module_kind {
	MODULE_FILE,
	MODULE_ANONYMOUS, /* memory of a process that no file backs */
	MODULE_KERNEL,
	MODULE_KERNEL_MODULE,
	MODULE_KERNEL_GENERATED,
};

struct code_piece {
	uint64_t start;
	struct str bytes;
};

/* It holds from `start` up to the next. */
struct line_row {
	uint64_t start;
	struct source_line source;
};

struct module {
	enum module_kind kind;
	struct str name;
	struct object *object; /* if NULL, the three after it are all that is known */
	struct symtab symtab;
	VEC(struct code_piece) code;
	VEC(struct line_row) lines; /* sorted */

	struct str kallsyms; /* if not empty, `symtab` has only the part of it last searched */
	unsigned searches;
	function_list found;	/* by those, sorted */
	uint64_t base;		/* in the kernel: the module's own address for offset 0 */
	const char *trouble;	/* in the kernel: why there are no names, or no code; or NULL */
	bool superseded;	/* a later module tells more about the same code */
	bool lacked_names;	/* some address that was asked about has none */
	uint64_t misses;	/* records whose innermost unnamed address is here */
	struct idmap locations; /* by offset */
	struct strmap strings;	/* its arena holds all else that the module lends, too */
	struct buf scratch;
};

typedef VEC(struct module *) module_list;

/* Copies @name. The module belongs to @all. NULL when memory runs out. */
struct module *module_new(module_list *all, enum module_kind kind, struct str name);
void module_free(struct module *m);

/* Gives @m a copy of @text to lend, with a NUL after it. */
struct error *module_intern(struct module *m, struct str text, struct str *out);

/* The same for what is in its `scratch`. */
struct error *module_keep_scratch(struct module *m, struct str *out);

/* Adds the functions that are inlined at @addr to the LIST @names, the outermost first. */
struct error *module_inlined_at(struct module *m, uint64_t addr, struct buf *names);

static inline struct arena *module_arena(struct module *m)
{
	return &m->strings.arena;
}
