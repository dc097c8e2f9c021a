/*
 * A body of code, and what can be known about it: an ELF file, the kernel, a
 * kernel module, a BPF program or a piece of generated code. Each part of its
 * files is read when it is first asked for.
 *
 * Addresses here are the module's own: for a file, those that objdump shows;
 * for generated code, those at which it ran. A file that is missing or damaged
 * is no error, and only gives fewer answers. Whatever is lent lasts as long as
 * the symbolizer.
 */
#pragma once

#include "base/idmap.h"
#include "base/strmap.h"
#include "symbols/kallsyms.h"
#include "symbols/object.h"

struct module;

struct function_extent {
	struct module *module;
	struct str name; /* demangled, with a NUL after it; empty if there is no function */
	uint64_t start, end;
};

typedef VEC(struct function_extent) function_list;

struct source_line {
	struct str file; /* empty if unknown */
	uint32_t line;
	struct str text; /* empty unless the module holds its source, as BPF programs do */
};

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
struct code_line {
	uint64_t start;
	struct source_line source;
};

/* What is known of code in the kernel without a file. */
struct kernel_code {
	struct symtab symtab;
	VEC(struct code_piece) code;
	VEC(struct code_line) lines;	 /* sorted */
	struct kallsyms_index namesakes; /* if that is where `symtab` is from */
	struct str kallsyms; /* if not empty, `symtab` has only the part of it last searched */
	unsigned searches;
	function_list found; /* by those, sorted */
	const char *trouble; /* why there are no names, or no code */
	uint64_t base;	     /* the module's own address for offset 0 */
};

/* All zeroes is empty. A stream may map very many files, so they share what they can. */
typedef struct {
	VEC(struct module *);
	struct strmap strings; /* its arena holds all else that the modules lend, too */
	struct buf scratch;
} module_list;

struct module {
	enum module_kind kind;
	bool superseded;   /* a later module tells more about the same code */
	bool lacked_names; /* some address that was asked about has none */
	struct str name;
	struct object *object;	     /* or NULL */
	const struct image *missing; /* the file, if there is no trace of it; or NULL */
	struct kernel_code *kernel;  /* NULL for the code of a process */
	uint64_t misses;	     /* records whose innermost unnamed address is here */
	struct idmap locations;	     /* by offset */
	module_list *list;
};

/* Copies @name. The module belongs to @all. NULL when memory runs out. */
struct module *module_new(module_list *all, enum module_kind kind, struct str name);
void module_list_release(module_list *all);

/* Sets its `object`, or else `missing`. @locator and @image must outlive @m. */
struct error *module_open(struct module *m, const struct locator *locator,
			  const struct image *image);

/* Gives @m a copy of @text to lend, with a NUL after it. */
struct error *module_intern(struct module *m, struct str text, struct str *out);

/* Empties and lends a buffer that all modules share. */
static inline struct buf *module_scratch(struct module *m)
{
	buf_clear(&m->list->scratch);
	return &m->list->scratch;
}

/* Like module_intern(), for what is in that buffer. */
struct error *module_keep_scratch(struct module *m, struct str *out);

/* Adds the functions that are inlined at @addr to the LIST @names, the outermost first. */
struct error *module_inlined_at(struct module *m, uint64_t addr, struct buf *names);

/* Adds FILE:LINE to the LIST @srcs for where each of them was called, if DWARF tells. */
struct error *module_call_lines_at(struct module *m, uint64_t addr, struct buf *srcs);

static inline struct arena *module_arena(struct module *m)
{
	return &m->list->strings.arena;
}

/* What `dso` says: a file's base name, or the likes of [bpf]. */
struct str module_name(const struct module *m);

/* The function that holds @addr; never an inlined one, and never just the nearest. */
struct error *module_function_at(struct module *m, uint64_t addr, struct function_extent *out);

/* Appends the functions that are called @name, mangled or not, or have that alias. */
struct error *module_functions_named(struct module *m, struct str name, function_list *out);

/* Where the instruction at @addr was written: in the innermost inlined function. */
struct error *module_line_at(struct module *m, uint64_t addr, struct source_line *out);

/* The machine code from @addr on, as far as it is contiguous; empty if there is none. */
struct error *module_code_at(struct module *m, uint64_t addr, struct str *code);

/* Tells the user why it has no code, in the scratch buffer; may be empty. */
struct str module_why_no_code(struct module *m);

/* EM_X86_64 or the like; EM_NONE if no file tells. */
unsigned module_machine(const struct module *m);
