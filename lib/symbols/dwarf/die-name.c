#include "symbols/dwarf/die-name.h"

#include <dwarf.h>

#include "symbols/demangle.h"
#include "symbols/dwarf/attribute.h"

/* A damaged file can nest them without end. */
enum { SCOPES_MAX = 32 };

/* Replaces @scope with its child that holds @target. False once that is the target itself. */
static bool descend(Dwarf_Die *scope, const Dwarf_Die *target)
{
	Dwarf_Die next;

	if (dwarf_child(scope, &next))
		return false;
	do
		*scope = next;
	while (!dwarf_siblingof(scope, &next) && next.addr <= target->addr);
	return scope->addr < target->addr;
}

static bool is_unnamed_class(Dwarf_Die *die)
{
	return (dwarf_tag(die) == DW_TAG_structure_type || dwarf_tag(die) == DW_TAG_class_type) &&
	       !dwarf_hasattr(die, DW_AT_name);
}

/* How many of them @scope and its blocks have, up to and including @last. */
static unsigned count_unnamed_classes(Dwarf_Die *scope, const Dwarf_Die *last, unsigned depth)
{
	unsigned count = 0;
	Dwarf_Die die;

	if (depth == SCOPES_MAX || dwarf_child(scope, &die))
		return 0;
	do {
		if (dwarf_tag(&die) == DW_TAG_lexical_block)
			count += count_unnamed_classes(&die, last, depth + 1);
		count += is_unnamed_class(&die);
	} while (!dwarf_siblingof(&die, &die) && die.addr <= last->addr);
	return count;
}

static void put_scopes(struct buf *out, Dwarf_Die *die, struct str name)
{
	Dwarf_Die target = die_declaration(die), scope, outer;

	if (!dwarf_diecu(&target, &scope, NULL, NULL))
		return;
	outer = scope;
	for (int i = 0; i < SCOPES_MAX && descend(&scope, &target); i++) {
		if (dwarf_tag(&scope) == DW_TAG_lexical_block)
			continue;
		if (die_string(&scope, DW_AT_name))
			buf_puts(out, die_string(&scope, DW_AT_name));
		else if (dwarf_tag(&scope) == DW_TAG_namespace)
			buf_puts(out, "(anonymous namespace)");
		else
			buf_printf(out, "{%s#%u}",
				   str_starts(name, "operator()") ? "lambda" : "unnamed type",
				   count_unnamed_classes(&outer, &scope, 0));
		buf_puts(out, "::");
		outer = scope;
	}
}

bool die_has_scopes(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case DW_LANG_Rust:
		return true;
	default:
		return false;
	}
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name;

	/* In C, it is an internal alias such as __GI_memcpy. */
	if (!die_has_scopes(die))
		return die_string(die, DW_AT_name);
	name = die_string(die, DW_AT_linkage_name);
	return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

/* DWARF calls them {closure#0}, {async_block#1} and so on. */
static void number_closure(struct buf *out, struct str name)
{
	const char *mark = memchr(name.ptr, '#', name.len);
	unsigned long number = mark && str_starts(name, "{") ? strtoul(mark + 1, NULL, 10) : 0;

	if (number)
		buf_printf(out, "#%lu", number + 1);
}

void die_put_name(struct buf *out, Dwarf_Die *die)
{
	struct str name = str_from(die_string(die, DW_AT_name));
	const char *linkage = die_linkage_name(die);

	if (linkage) {
		demangle(out, str_from(linkage));
		if (str_ends(buf_str(out), RUST_CLOSURE))
			number_closure(out, name);
	} else if (name.len) {
		put_scopes(out, die, name);
		buf_put_str(out, name);
	}
}
