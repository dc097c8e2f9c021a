/*
 * The table that a Go program carries for its own tracebacks (.gopclntab, as of Go 1.18).
 * No stripping removes it, and it has names, lines, inlined calls and frame sizes.
 */
#pragma once

#include "base/buf.h"
#include "elf/file.h"
#include "symbols/symtab.h"

/* It points into its file. All zeroes is the table of a program that is not Go. */
struct go_table {
	const struct elf_file *file;
	struct str names, units, files, values, functions;
	size_t count;	  /* of functions */
	uint64_t text;	  /* where their offsets count from */
	uint64_t data;	  /* likewise for their inlined calls */
	unsigned quantum; /* of program counters */
	bool before_1_20;
};

/* The tables from program counters to values that a function has. */
enum go_values { GO_FRAME_SIZE, GO_FILE, GO_LINE, GO_INLINED, GO_VALUES };

struct go_function {
	uint64_t start, end;
	struct str name; /* with a NUL after it */
	bool is_root, moves_stack_pointer;
	uint32_t values[GO_VALUES], unit;
	uint64_t inlined; /* the address of its inlined calls, or 0 */
};

struct go_table go_table_find(const struct elf_file *f);

/* False if @addr is in no function. */
bool go_function_at(const struct go_table *t, uint64_t addr, struct go_function *out);

/* The function called @name that moves the stack pointer, and not a wrapper of that name. */
bool go_assembly_named(const struct go_table *t, const char *name, struct go_function *out);

/* -1 if there is none. */
int32_t go_value_at(const struct go_table *t, const struct go_function *f, enum go_values which,
		    uint64_t addr);

/* The greatest that it has anywhere. */
int32_t go_value_most(const struct go_table *t, const struct go_function *f, enum go_values which);

/* Appends every function to @out. False when memory runs out. */
bool go_table_symbols(const struct go_table *t, struct symtab *out);

/* Adds the functions that are inlined at @addr to the LIST @names, the outermost first. */
void go_inlined_at(const struct go_table *t, uint64_t addr, struct buf *names);

/* Appends the file that @addr is from, and returns the line; or 0. */
uint32_t go_line_at(const struct go_table *t, uint64_t addr, struct buf *file);
