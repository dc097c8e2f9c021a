#include "symbols/dwarf/debuginfo.h"

#include <dwarf.h>

#include "base/idmap.h"
#include "stream/record.h"
#include "symbols/dwarf/aranges.h"
#include "symbols/dwarf/die-name.h"
#include "symbols/dwarf/session.h"
#include "symbols/dwarf/spans.h"

/* Entries that are nested deeper are ignored. */
enum { NESTING_MAX = 256 };

/* How much of a unit or function has been indexed. */
enum coverage {
	COVERS_NOTHING,
	COVERS_USUAL, /* in a unit, all but the functions that are declared in others */
	COVERS_ALL,
};

/* A unit with its functions, or a function with the calls inlined into it. */
struct die_scope {
	Dwarf_Die die;
	enum coverage coverage;
	struct spans inner;
	struct die_scope *next; /* among all, to release them */
};

struct compile_unit {
	uint64_t offset;	 /* of its header */
	struct die_scope *scope; /* NULL until it is hit */
};

struct inlined_call {
	Dwarf_Die die;
	struct inlined_call *caller; /* NULL if that is the function itself */
	struct str name;	     /* ptr is NULL until it is asked for */
};

struct debuginfo {
	struct dwarf_session session, alt;
	struct idmap units; /* by offset */
	struct spans unit_spans;
	bool all_units; /* those that .debug_aranges leaves out are there too */
	struct die_scope *scopes;
	struct arena arena;
	const char *missing_dwo;
};

static struct compile_unit *intern_unit(struct debuginfo *d, uint64_t offset)
{
	struct compile_unit *unit = idmap_get(&d->units, offset);

	if (unit)
		return unit;
	unit = arena_copy(&d->arena, &(struct compile_unit){ .offset = offset }, sizeof(*unit));
	return unit && idmap_put(&d->units, offset, unit) ? unit : NULL;
}

static struct error *index_listed_units(struct debuginfo *d, const struct elf_file *f)
{
	struct arange_set set;
	uint64_t start, end;
	struct cursor c;
	struct str bytes;

	TRY(sections_read_debug(f, "aranges", &d->session.sections, &bytes));
	for (c = cursor_on(bytes.ptr, bytes.len); aranges_next_set(&c, &set);) {
		struct compile_unit *unit = intern_unit(d, set.unit);

		if (!unit)
			return error_nomem();
		while (aranges_next(&set, &start, &end))
			TRY(spans_add(&d->unit_spans, start, end, unit));
	}
	spans_sort(&d->unit_spans);
	return NULL;
}

struct error *debuginfo_open(const struct elf_file *f, const struct elf_file *alt,
			     struct debuginfo **out)
{
	struct debuginfo *d = calloc(1, sizeof(*d));
	struct error *err = d ? session_open(&d->session, f) : error_nomem();

	if (!err)
		err = index_listed_units(d, f);
	if (!err && alt)
		err = session_open(&d->alt, alt);
	if (err) {
		debuginfo_free(d);
		return err;
	}
	if (d->session.dwarf && d->alt.dwarf)
		dwarf_setalt(d->session.dwarf, d->alt.dwarf);
	*out = d;
	return NULL;
}

void debuginfo_free(struct debuginfo *d)
{
	if (!d)
		return;
	for (struct die_scope *scope = d->scopes; scope; scope = scope->next)
		spans_release(&scope->inner);
	spans_release(&d->unit_spans);
	idmap_release(&d->units);
	arena_release(&d->arena);
	session_close(&d->session);
	session_close(&d->alt);
	free(d);
}

static struct die_scope *new_scope(struct debuginfo *d, const Dwarf_Die *die)
{
	struct die_scope *scope = arena_alloc(&d->arena, sizeof(*scope));

	if (scope) {
		*scope = (struct die_scope){ .die = *die, .next = d->scopes };
		d->scopes = scope;
	}
	return scope;
}

/* @value is NULL if there was no memory for it. */
static struct error *add_ranges(struct spans *spans, Dwarf_Die *die, void *value)
{
	Dwarf_Addr base, start, end;

	if (!value)
		return error_nomem();
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		TRY(spans_add(spans, start, end, value));
	return NULL;
}

/* Sets *@next to the offset of the unit after the one at @offset; false at the end. */
static bool read_unit(const struct debuginfo *d, uint64_t offset, Dwarf_Off *next, Dwarf_Off *top)
{
	size_t header;

	if (dwarf_nextcu(d->session.dwarf, offset, next, &header, NULL, NULL, NULL))
		return false;
	*top = offset + header;
	return *next > offset;
}

/* clang lists none by default. To ask a unit itself takes parsing its abbreviations. */
static struct error *index_unlisted_units(struct debuginfo *d)
{
	Dwarf_Off next, top;
	Dwarf_Die die;

	d->all_units = true;
	for (uint64_t offset = 0; read_unit(d, offset, &next, &top); offset = next) {
		if (!idmap_get(&d->units, offset) && dwarf_offdie(d->session.dwarf, top, &die))
			TRY(add_ranges(&d->unit_spans, &die, intern_unit(d, offset)));
	}
	spans_sort(&d->unit_spans);
	return NULL;
}

static struct error *find_unit(struct debuginfo *d, uint64_t addr, struct die_scope **scope)
{
	Dwarf_Off next, top;
	struct compile_unit *unit;
	Dwarf_Die die;

	*scope = NULL;
	if (!d->session.dwarf)
		return NULL;
	if (!d->all_units && !spans_find(&d->unit_spans, addr))
		TRY(index_unlisted_units(d));
	unit = spans_find(&d->unit_spans, addr);
	if (unit && !unit->scope && read_unit(d, unit->offset, &next, &top) &&
	    dwarf_offdie(d->session.dwarf, top, &die)) {
		unit->scope = new_scope(d, &die);
		if (!unit->scope)
			return error_nomem();
	}
	*scope = unit ? unit->scope : NULL;
	return NULL;
}

static struct error *add_functions(struct debuginfo *d, struct die_scope *unit, Dwarf_Die *parent,
				   unsigned depth)
{
	Dwarf_Die die;

	if (depth == NESTING_MAX || dwarf_child(parent, &die))
		return NULL;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			TRY(add_ranges(&unit->inner, &die, new_scope(d, &die)));
		if (tag == DW_TAG_namespace || unit->coverage == COVERS_ALL)
			TRY(add_functions(d, unit, &die, depth + 1));
	} while (!dwarf_siblingof(&die, &die));
	return NULL;
}

/* With split DWARF, the unit in the executable is a skeleton, and the entries are in a .dwo. */
static bool entries_of(struct debuginfo *d, struct die_scope *unit, Dwarf_Die *top)
{
	Dwarf_Attribute attr;
	uint8_t type;

	if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, top, NULL, NULL, NULL))
		return false;
	if (type != DW_UT_skeleton)
		*top = unit->die;
	else if (!top->addr && (dwarf_attr(&unit->die, DW_AT_dwo_name, &attr) ||
				dwarf_attr(&unit->die, DW_AT_GNU_dwo_name, &attr)))
		d->missing_dwo = dwarf_formstring(&attr);
	return top->addr;
}

static struct error *find_function(struct debuginfo *d, uint64_t addr, struct die_scope **function)
{
	struct die_scope *unit;
	Dwarf_Die top;

	TRY(find_unit(d, addr, &unit));
	*function = unit ? spans_find(&unit->inner, addr) : NULL;
	while (unit && !*function && unit->coverage != COVERS_ALL) {
		unit->coverage++;
		unit->inner.all.len = 0;
		if (entries_of(d, unit, &top))
			TRY(add_functions(d, unit, &top, 0));
		spans_sort(&unit->inner);
		*function = spans_find(&unit->inner, addr);
	}
	return NULL;
}

static struct error *add_calls(struct debuginfo *d, struct die_scope *function, Dwarf_Die *parent,
			       struct inlined_call *caller, unsigned depth)
{
	Dwarf_Die die;

	if (depth == NESTING_MAX || dwarf_child(parent, &die))
		return NULL;
	do {
		struct inlined_call *call = caller;
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine) {
			call = arena_copy(&d->arena,
					  &(struct inlined_call){ die, .caller = caller },
					  sizeof(*call));
			TRY(add_ranges(&function->inner, &die, call));
		}
		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
		    tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
			TRY(add_calls(d, function, &die, call, depth + 1));
	} while (!dwarf_siblingof(&die, &die));
	return NULL;
}

static struct error *list_calls(struct debuginfo *d, struct inlined_call *call, struct buf *names)
{
	size_t start;

	if (!call)
		return NULL;
	TRY(list_calls(d, call->caller, names));
	if (!call->name.ptr) {
		start = names->len;
		die_put_name(names, &call->die);
		call->name = arena_str(&d->arena, str_skip(buf_str(names), MIN(start, names->len)));
		names->len = start;
	}
	if (call->name.len && call->name.ptr)
		list_add(names, call->name);
	return call->name.ptr ? buf_error(names) : error_nomem();
}

struct error *debuginfo_inlined(struct debuginfo *d, uint64_t addr, struct buf *names)
{
	struct die_scope *function;

	TRY(find_function(d, addr, &function));
	if (!function)
		return NULL;
	if (function->coverage == COVERS_NOTHING) {
		function->coverage = COVERS_ALL;
		TRY(add_calls(d, function, &function->die, NULL, 0));
		spans_sort(&function->inner);
	}
	return list_calls(d, spans_find(&function->inner, addr), names);
}

struct error *debuginfo_function(struct debuginfo *d, uint64_t addr, struct buf *name,
				 uint64_t *start, uint64_t *end)
{
	struct die_scope *function;
	Dwarf_Addr base;
	ptrdiff_t at = 0;

	TRY(find_function(d, addr, &function));
	while (function && (at = dwarf_ranges(&function->die, at, &base, start, end)) > 0) {
		if (addr >= *start && addr < *end) {
			die_put_name(name, &function->die);
			break;
		}
	}
	return buf_error(name);
}

static void put_path(struct buf *out, Dwarf_Die *unit, struct str file)
{
	Dwarf_Attribute attr;
	struct str dir = str_from(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attr)));

	/* libdw has put the unit's directory before the files in that very directory only. */
	if (dir.len && !str_starts(file, "/") &&
	    !(str_starts(file, dir.ptr) && file.ptr[dir.len] == '/')) {
		buf_put_str(out, dir);
		buf_putc(out, '/');
		str_eat(&file, "./");
	}
	buf_put_str(out, file);
}

struct error *debuginfo_line(struct debuginfo *d, uint64_t addr, struct buf *file, uint32_t *line)
{
	struct die_scope *unit;
	const char *path;
	Dwarf_Line *row;
	int number;

	*line = 0;
	TRY(session_need_lines(&d->session));
	TRY(find_unit(d, addr, &unit));
	row = unit ? dwarf_getsrc_die(&unit->die, addr) : NULL;
	path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	if (!path || dwarf_lineno(row, &number) || number <= 0)
		return NULL;
	*line = (uint32_t)number;
	put_path(file, &unit->die, str_from(path));
	return buf_error(file);
}

const char *debuginfo_missing_dwo(const struct debuginfo *d)
{
	return d->missing_dwo;
}
