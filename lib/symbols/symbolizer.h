/*
 * What code is at an address, at one point of a stream. Give it every record,
 * in order, and ask between them. It follows address spaces, the kernel's
 * generated code, BPF programs and JIT compilers.
 */
#pragma once

#include "symbols/module.h"
#include "task/machine.h"

struct locator;
struct symbolizer;

/* Looks for files through @locator, which must outlive it. NULL when memory runs out. */
struct symbolizer *symbolizer_new(const struct locator *locator);

/* Accepts NULL. */
void symbolizer_free(struct symbolizer *s);

struct error *symbolizer_apply(struct symbolizer *s, const struct record *rec);

struct module_addr {
	struct module *module; /* NULL if nothing is there */
	uint64_t addr;	       /* the module's own */
};

/* @addr is exact: take one from a return address first. */
struct error *symbolizer_locate(struct symbolizer *s, int64_t pid, uint64_t addr,
				struct module_addr *out);

/* Appends the functions called @name in all code so far, unloaded or not. It reads every file. */
struct error *symbolizer_functions_named(struct symbolizer *s, struct str name, function_list *out);

/* Says which of the files that were asked about are missing or have no symbols, and what to do. */
void symbolizer_report(struct symbolizer *s, const struct diag *diag);
