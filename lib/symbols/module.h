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

#include "base/error.h"
#include "base/str.h"
#include "base/vec.h"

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

/* Tells the user why it has no code; may be empty. */
struct str module_why_no_code(const struct module *m);

/* 64 or 32 for x86 code, and 0 for another processor's. Without a file, we take it to be 64. */
unsigned module_x86_bits(const struct module *m);
