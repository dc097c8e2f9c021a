/* One unit of DWARF, with an index of its functions and of the calls inlined into them. */
#pragma once

#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/split.h"

/* What the units of one file share. The caller opens the session and sets up `split`. */
struct dwarf_file {
	const struct elf_file *file;
	struct dwarf_session session;
	struct split_source split;
	struct line_sections lines; /* read when they are first needed */
	struct arena arena;
	struct error *trouble; /* the first thing that was missing or damaged, or NULL */
};

/* Keeps an ERROR_NEGATIVE as the trouble of @f, and returns any other. */
struct error *dwarf_file_excuse(struct dwarf_file *f, struct error *err);

struct inlined_call {
	Dwarf_Die die;
	struct inlined_call *caller; /* NULL if that is the function itself */
	struct str name;	     /* the user's; ptr is NULL at first */
};

struct dwarf_function {
	Dwarf_Die die;
	struct str name; /* likewise */
	bool indexed;
	struct spans calls;
	struct dwarf_function *next; /* among those of the unit that are indexed */
};

/* How far a unit has been searched for functions. */
enum unit_coverage {
	COVERS_NOTHING,
	COVERS_USUAL, /* all but those that are declared in others */
	COVERS_ALL,
};

/* The caller sets the first two, and zeroes the rest. */
struct compile_unit {
	struct dwarf_file *file;
	Dwarf_Die die; /* a skeleton, if it is split */

	Dwarf_Die top; /* the parent of its entries, once it has been searched; or all zeroes */
	struct split_unit *split;
	enum unit_coverage coverage;
	struct spans functions;
	VEC(Dwarf_Off) defined; /* those functions, and those that are only inlined */
	struct dwarf_function *indexed;
	bool has_lines, surveyed;
	struct line_table lines;
};

/* Adds the code of @die, which is @u or in it, to @spans. A NULL @value is a lack of memory. */
struct error *unit_add_ranges(struct compile_unit *u, Dwarf_Die *die, struct spans *spans,
			      void *value);

/* Fills in `top`, `functions` and `defined`, unless that is done. */
struct error *unit_need_functions(struct compile_unit *u);

/* *@out is NULL, or a range that holds @addr and has a dwarf_function as its value. */
struct error *unit_function_at(struct compile_unit *u, uint64_t addr, const struct span **out);

/* The innermost call that is inlined at @addr, or NULL. */
struct error *unit_call_at(struct compile_unit *u, uint64_t addr, struct inlined_call **out);

/* Opens `lines`, which stays empty if the unit has none. */
struct error *unit_need_lines(struct compile_unit *u);

void unit_release(struct compile_unit *u);
