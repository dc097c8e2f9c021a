#include "symbols/dwarf/die-name.h"

#include <dwarf.h>

#include "symbols/demangle.h"

/* Bounds on chains of references and on nesting, which a damaged file can make endless. */
enum { REFERENCES_MAX = 8, SCOPES_MAX = 32 };

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attr));
}

/* The entry that stands where the source declares @die. */
static Dwarf_Die declaration_of(Dwarf_Die *die)
{
	Dwarf_Die at = *die, next;
	Dwarf_Attribute attr;

	for (int i = 0; i < REFERENCES_MAX; i++) {
		if (!dwarf_attr(&at, DW_AT_abstract_origin, &attr) &&
		    !dwarf_attr(&at, DW_AT_specification, &attr))
			break;
		if (!dwarf_formref_die(&attr, &next))
			break;
		at = next;
	}
	return at;
}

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

static void put_scopes(struct buf *out, Dwarf_Die *die)
{
	Dwarf_Die target = declaration_of(die), scope;

	if (!dwarf_diecu(&target, &scope, NULL, NULL))
		return;
	for (int i = 0; i < SCOPES_MAX && descend(&scope, &target); i++) {
		const char *name = dwarf_diename(&scope);
		int tag = dwarf_tag(&scope);

		if (tag == DW_TAG_lexical_block)
			continue;
		if (!name)
			name = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
		buf_puts(out, name);
		buf_puts(out, "::");
	}
}

static bool has_scopes(Dwarf_Die *die)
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

void die_put_name(struct buf *out, Dwarf_Die *die)
{
	bool scoped = has_scopes(die);
	const char *name = NULL;

	/* In C, a linkage name is an internal alias such as __GI_memcpy. */
	if (scoped)
		name = string_of(die, DW_AT_linkage_name);
	if (scoped && !name)
		name = string_of(die, DW_AT_MIPS_linkage_name);
	if (name) {
		demangle(out, str_from(name));
		return;
	}

	/* GCC gives no linkage name to what is local to its file. */
	name = string_of(die, DW_AT_name);
	if (name && scoped)
		put_scopes(out, die);
	buf_put_str(out, str_from(name));
}
