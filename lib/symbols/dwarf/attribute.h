/*
 * The attributes of an entry, or else of those that it is an instance or the definition of.
 * dwarf_attr_integrate() looks in the wrong file for what DWARF 5 keeps in a supplementary one.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* The entry that @die is an instance or the definition of; false if none. @out may be @die. */
bool die_origin(Dwarf_Die *die, Dwarf_Die *out);

/* The last in that chain, which stands where the source declares @die. */
Dwarf_Die die_declaration(Dwarf_Die *die);

/* Each is NULL or 0 if there is none. */
Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *out);
const char *die_string(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name);
