/*
 * The line table of one unit. libdw sorts the rows of all its sequences into one list, where
 * those of functions that the linker discarded lie over live code, past telling apart.
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "symbols/dwarf/spans.h"

struct line_sections {
	struct str line, line_str, str;
};

struct line_file {
	struct str name;
	uint64_t dir;
};

typedef VEC(struct line_file) line_file_list;

/* All zeroes is an empty one. It points into the sections. */
struct line_table {
	struct str program, operand_counts;
	uint8_t instruction_size, line_range;
	int8_t line_base;
	line_file_list dirs, files; /* by the numbers that DWARF uses */

	bool indexed, damaged;
	struct spans stretches; /* to the state of the program at the start of each */
};

struct line_position {
	uint32_t file, line; /* a line of 0 is none */
};

/* Reads the header at @offset, of a unit that was compiled in @dir. It may find it `damaged`. */
struct error *line_table_open(struct line_table *t, const struct line_sections *sections,
			      uint64_t offset, struct str dir);

/* The first call runs the program, and keeps notes in @arena. */
struct error *line_table_find(struct line_table *t, uint64_t addr, struct arena *arena,
			      struct line_position *out);

/* The name of the file that has the number @file, without its directory; or empty. */
struct str line_table_file(const struct line_table *t, uint64_t file);

/* Appends its whole path, or nothing. */
void line_table_put_path(const struct line_table *t, uint64_t file, struct buf *out);

void line_table_release(struct line_table *t);
