#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "symbols/dwarf/attribute.h"
#include "symbols/dwarf/split-ranges.h"

/* Entries that are nested deeper are ignored. */
enum { NESTING_MAX = 256 };

struct error *dwarf_file_excuse(struct dwarf_file *f, struct error *err)
{
	if (err && err->kind != ERROR_NEGATIVE)
		return err;
	f->trouble = error_worst(f->trouble, err);
	return NULL;
}

/* Takes what libdw returns at the end of a list, which is negative if it failed. */
static struct error *check(const struct compile_unit *u, ptrdiff_t status)
{
	return status < 0 ? dwarf_file_excuse(u->file, session_failure(u->file->file->path)) : NULL;
}

struct error *unit_add_ranges(struct compile_unit *u, Dwarf_Die *die, struct spans *spans,
			      void *value)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	if (!value)
		return error_nomem();
	if (u->split && die->cu == u->top.cu)
		return split_add_ranges(u->split, die, spans, value);
	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0)
		TRY(spans_add(spans, start, end, value));
	return check(u, at);
}

static struct error *add_function(struct compile_unit *u, Dwarf_Die *die)
{
	const struct dwarf_function function = { .die = *die };
	bool has_code = dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);

	if (!dwarf_hasattr(die, DW_AT_declaration) && !vec_push(&u->defined, dwarf_dieoffset(die)))
		return error_nomem();
	if (!has_code)
		return NULL;
	return unit_add_ranges(u, die, &u->functions,
			       arena_copy(&u->file->arena, &function, sizeof(function)));
}

static struct error *add_functions(struct compile_unit *u, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;
	int status = depth < NESTING_MAX ? dwarf_child(parent, &die) : 1;

	for (; !status; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			TRY(add_function(u, &die));
		if (tag == DW_TAG_namespace || u->coverage == COVERS_ALL)
			TRY(add_functions(u, &die, depth + 1));
	}
	return check(u, status);
}

static struct error *find_top(struct compile_unit *u)
{
	if (!unit_is_skeleton(&u->die)) {
		u->top = u->die;
		return NULL;
	}
	u->split = arena_calloc(&u->file->arena, 1, sizeof(*u->split));
	if (!u->split)
		return error_nomem();
	TRY(split_unit_open(u->split, &u->file->split, &u->die));
	u->top = u->split->top;
	return NULL;
}

static struct error *search_further(struct compile_unit *u)
{
	if (u->coverage++ == COVERS_NOTHING)
		TRY(dwarf_file_excuse(u->file, find_top(u)));
	u->functions.all.len = u->defined.len = 0;
	if (u->top.addr)
		TRY(add_functions(u, &u->top, 0));
	spans_sort(&u->functions);
	return NULL;
}

struct error *unit_need_functions(struct compile_unit *u)
{
	return u->coverage == COVERS_NOTHING ? search_further(u) : NULL;
}

struct error *unit_function_at(struct compile_unit *u, uint64_t addr, const struct span **out)
{
	while (!(*out = spans_at(&u->functions, addr)) && u->coverage != COVERS_ALL)
		TRY(search_further(u));
	return NULL;
}

static struct error *add_calls(struct compile_unit *u, struct spans *calls, Dwarf_Die *parent,
			       struct inlined_call *caller, unsigned depth)
{
	Dwarf_Die die;
	int status = depth < NESTING_MAX ? dwarf_child(parent, &die) : 1;

	for (; !status; status = dwarf_siblingof(&die, &die)) {
		struct inlined_call *call = caller;
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine) {
			call = arena_copy(&u->file->arena,
					  &(struct inlined_call){ die, .caller = caller },
					  sizeof(*call));
			TRY(unit_add_ranges(u, &die, calls, call));
		}
		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
		    tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
			TRY(add_calls(u, calls, &die, call, depth + 1));
	}
	return check(u, status);
}

struct error *unit_call_at(struct compile_unit *u, uint64_t addr, struct inlined_call **out)
{
	struct dwarf_function *function;
	const struct span *range;

	*out = NULL;
	TRY(unit_function_at(u, addr, &range));
	if (!range)
		return NULL;
	function = range->value;
	if (!function->indexed) {
		function->indexed = true;
		function->next = u->indexed;
		u->indexed = function;
		TRY(add_calls(u, &function->calls, &function->die, NULL, 0));
		spans_sort(&function->calls);
	}
	*out = spans_find(&function->calls, addr);
	return NULL;
}

static struct error *read_line_sections(struct dwarf_file *f)
{
	f->lines.str = sections_debug(f->session.plain, "str");
	f->lines.line_str = sections_debug(f->session.plain, "line_str");
	return sections_read_debug(f->file, "line", &f->session.sections, &f->lines.line);
}

static struct error *open_lines(struct compile_unit *u)
{
	struct str info = sections_debug(u->file->session.plain, "info");
	struct cursor c = cursor_on(info.ptr, info.len);
	Dwarf_Attribute attr;
	uint8_t offset_size;

	u->has_lines = true;
	if (!u->file->lines.line.ptr)
		TRY(dwarf_file_excuse(u->file, read_line_sections(u->file)));
	if (!u->file->lines.line.len || !dwarf_attr(&u->die, DW_AT_stmt_list, &attr) ||
	    dwarf_cu_info(u->die.cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size))
		return NULL;

	/* dwarf_formudata() would check the offset against a section that libdw may not have. */
	cursor_skip(&c, (uint64_t)((const char *)attr.valp - info.ptr));
	return line_table_open(&u->lines, &u->file->lines, cursor_uint(&c, offset_size),
			       str_from(die_string(&u->die, DW_AT_comp_dir)));
}

struct error *unit_need_lines(struct compile_unit *u)
{
	return u->has_lines ? NULL : open_lines(u);
}

void unit_release(struct compile_unit *u)
{
	for (struct dwarf_function *f = u->indexed; f; f = f->next)
		spans_release(&f->calls);
	spans_release(&u->functions);
	vec_release(&u->defined);
	line_table_release(&u->lines);
	if (u->split)
		split_unit_close(u->split);
}
