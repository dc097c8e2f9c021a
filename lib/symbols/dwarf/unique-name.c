/*
 * The symbols tell most namesakes. Of those that are only inlined we can know the ones in a
 * unit's own source file. Each unit has other parts of a header, so a function that is
 * defined there would get a different name in each.
 */
#include "symbols/dwarf/unique-name.h"

#include <dwarf.h>

#include "base/idmap.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/attribute.h"
#include "symbols/dwarf/die-name.h"

static struct str source_of(struct compile_unit *u)
{
	return str_basename(str_from(die_string(&u->top, DW_AT_name)));
}

/* It takes the unit's lines. */
static bool is_in_source(struct compile_unit *u, Dwarf_Die *die)
{
	Dwarf_Attribute attr;
	Dwarf_Word file;

	return die_attribute(die, DW_AT_decl_file, &attr) && attr.cu == u->top.cu &&
	       !dwarf_formudata(&attr, &file) &&
	       str_eq(line_table_file(&u->lines, file), source_of(u));
}

static bool has_name(Dwarf_Die *die, struct str name, struct buf *scratch)
{
	buf_clear(scratch);
	die_put_name(scratch, die);
	return str_eq(buf_str(scratch), name);
}

/* Copies of one function agree in this, and overloads do not. */
static uint64_t position_of(Dwarf_Die *die)
{
	return die_number(die, DW_AT_decl_line) << 32 | die_number(die, DW_AT_decl_column);
}

/* Puts the positions of the functions of @u that are called @name, as @die is, in @positions. */
static struct error *find_overloads(struct compile_unit *u, Dwarf_Die *die, struct str name,
				    struct idmap *positions)
{
	struct str last_part = str_from(die_string(die, DW_AT_name));
	struct buf scratch = { 0 };
	struct error *err;
	Dwarf_Die other;

	vec_for_each(offset, &u->defined) {
		if (dwarf_offdie(dwarf_cu_getdwarf(u->top.cu), *offset, &other) &&
		    str_eq(str_from(die_string(&other, DW_AT_name)), last_part) &&
		    has_name(&other, name, &scratch))
			scratch.failed |= !idmap_put(positions, position_of(&other), u);
	}
	err = buf_error(&scratch);
	buf_release(&scratch);
	return err;
}

/* Without a linkage name there are no parameters to be had, so the order has to do. */
static struct error *mark_if_overloaded(struct compile_unit *u, Dwarf_Die *die, struct buf *name)
{
	const char *linkage = die_linkage_name(die);
	struct idmap positions = { 0 };
	struct error *err = find_overloads(u, die, buf_str(name), &positions);
	unsigned rank = 1;

	idmap_for_each(slot, &positions)
		rank += slot->key < position_of(die);
	if (positions.len > 1 && linkage) {
		buf_clear(name);
		demangle_signature(name, str_from(linkage));
	} else if (positions.len > 1) {
		buf_printf(name, "#%u", rank);
	}
	idmap_release(&positions);
	return err;
}

static bool is_rust(struct compile_unit *u)
{
	return dwarf_srclang(&u->top) == DW_LANG_Rust;
}

static bool is_static(Dwarf_Die *die)
{
	return !die_attribute(die, DW_AT_external, &(Dwarf_Attribute){ 0 });
}

static struct error *count_inlined(struct strmap *names, struct compile_unit *u, struct buf *name)
{
	Dwarf_Die die;

	vec_for_each(offset, &u->defined) {
		struct strmap_entry *entry;

		if (!dwarf_offdie(dwarf_cu_getdwarf(u->top.cu), *offset, &die) ||
		    !dwarf_hasattr(&die, DW_AT_inline) || !is_static(&die))
			continue;
		TRY(unit_need_lines(u));
		if (!is_in_source(u, &die))
			continue;
		buf_clear(name);
		die_put_name(name, &die);
		entry = strmap_intern(names, buf_str(name), NULL);
		if (!entry)
			return error_nomem();
		entry->ptr = entry->ptr && entry->ptr != u ? (void *)names : u;
	}
	return buf_error(name);
}

struct error *unique_name_survey(struct known_names *known, struct compile_unit *u)
{
	struct buf name = { 0 };
	struct error *err = unit_need_functions(u);

	if (!err)
		err = count_inlined(&known->inlined, u, &name);
	buf_release(&name);
	return err;
}

struct error *unique_name(struct known_names *known, struct compile_unit *u, Dwarf_Die *die,
			  struct buf *out)
{
	const char *linkage = is_rust(u) ? NULL : die_linkage_name(die);
	bool may_be_overloaded = !is_rust(u) && die_has_scopes(die), needs_file;
	enum name_owner match = SYMBOLS_NONE;
	const struct strmap_entry *inlined;

	if (linkage)
		TRY(namesakes_put_inlined(known->symbols, linkage, source_of(u), out, &match));
	else
		die_put_name(out, die);
	inlined = match == SYMBOLS_NONE ? strmap_find(&known->inlined, buf_str(out)) : NULL;
	needs_file = match == SYMBOLS_FOREIGN || (inlined && inlined->ptr == &known->inlined);
	if (!out->len || (!needs_file && !may_be_overloaded))
		return buf_error(out);
	TRY(unit_need_lines(u));
	if (!is_in_source(u, die))
		return buf_error(out);
	if (may_be_overloaded)
		TRY(mark_if_overloaded(u, die, out));
	if (needs_file && is_static(die))
		buf_printf(out, " (%.*s)", STR_ARG(source_of(u)));
	return buf_error(out);
}
