#include "symbols/dwarf/attribute.h"

#include <dwarf.h>
#include <string.h>

/* A damaged file can make a chain of references endless. */
enum { REFERENCES_MAX = 8 };

bool die_origin(Dwarf_Die *die, Dwarf_Die *out)
{
	Dwarf_Attribute attr;
	uint64_t offset = 0;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &attr) &&
	    !dwarf_attr(die, DW_AT_specification, &attr))
		return false;
	if (attr.form != DW_FORM_ref_sup4 && attr.form != DW_FORM_ref_sup8)
		return dwarf_formref_die(&attr, out);
	memcpy(&offset, attr.valp, attr.form == DW_FORM_ref_sup4 ? 4 : 8);
	return dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(attr.cu)), offset, out);
}

Dwarf_Die die_declaration(Dwarf_Die *die)
{
	Dwarf_Die at = *die, next;

	for (int i = 0; i < REFERENCES_MAX && die_origin(&at, &next); i++)
		at = next;
	return at;
}

Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *out)
{
	Dwarf_Die origin;

	for (int i = 0; !dwarf_attr(die, name, out); i++, die = &origin) {
		if (i == REFERENCES_MAX || !die_origin(die, &origin))
			return NULL;
	}
	return out;
}

const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(die_attribute(die, name, &attr));
}

uint64_t die_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attr;
	Dwarf_Word value;

	return dwarf_formudata(die_attribute(die, name, &attr), &value) ? 0 : value;
}
