/*
 * What code is at an address, at one point of a stream. Give it every record,
 * in order, and ask between them. It follows address spaces, the kernel's
 * generated code, BPF programs and JIT compilers.
 */
#pragma once

#include "symbols/module.h"
#include "task/machine.h"

struct addr_location;
struct locator;
struct symbolizer;

/* Looks for files through @locator, which must outlive it. NULL when memory runs out. */
struct symbolizer *symbolizer_new(const struct locator *locator);

/* Accepts NULL. */
void symbolizer_free(struct symbolizer *s);

struct error *symbolizer_apply(struct symbolizer *s, const struct record *rec);

const struct machine *symbolizer_machine(const struct symbolizer *s);

/* The code of one process at one moment. Answers may be cached by it. It has no padding. */
struct code_version {
	uint64_t space;
	uint32_t kernel, jit;
};

static inline bool same_code(const struct code_version *a, const struct code_version *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* What a process has mapped, until the symbolizer's next record. */
struct process_view {
	struct symbolizer *symbolizer;
	int64_t pid;
	const struct space *space;
	struct code_version version; /* view_locate() moves it on when it finds generated code */
};

struct process_view symbolizer_view(struct symbolizer *s, int64_t pid);

/* Takes in the code that the process has generated up to @time, as far as its own files tell. */
struct error *view_advance(struct process_view *v, uint64_t time);

/* @addr is exact. The location lasts as long as the symbolizer. */
struct error *view_locate(struct process_view *v, uint64_t addr, struct addr_location **out);

struct module_addr {
	struct module *module; /* NULL if nothing is there */
	uint64_t addr;	       /* the module's own */
};

/* @addr is exact: take one from a return address first. */
struct error *symbolizer_locate(struct symbolizer *s, int64_t pid, uint64_t addr,
				struct module_addr *out);

/* Appends the functions called @name in all code so far, unloaded or not. It reads every file. */
struct error *symbolizer_functions_named(struct symbolizer *s, struct str name, function_list *out);

/* Counts records for symbolizer_report(), and the module @lacking a name for them, if any. */
void symbolizer_tally(struct symbolizer *s, struct module *lacking, uint64_t count);

/* Says which of the files that were asked about are missing or have no symbols, and what to do. */
void symbolizer_report(struct symbolizer *s, const struct diag *diag);
