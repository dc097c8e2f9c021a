/*
 * Split DWARF: a skeleton in the executable has the addresses of a unit, and a .dwo or .dwp
 * file its entries. libdw joins the two only where it finds the file by itself, which leaves out
 * the cache, --debug-dir and, in older versions, packages. So it reads the entries alone.
 */
#pragma once

#include "elf/locate.h"
#include "symbols/dwarf/package.h"
#include "symbols/dwarf/session.h"

/* Where the split units of one file are. The caller sets the first three, and zeroes the rest. */
struct split_source {
	const struct locator *locator;
	const struct image *image;
	const struct dwarf_session *skeletons;

	bool searched;
	struct split_file package;
};

/* All zeroes is a closed one. */
struct split_unit {
	struct dwarf_session session;
	Dwarf_Die top;
	const char *path;      /* of the file that it came from... */
	const char *kept_name; /* ...and the name by which a copy of that is found in the cache */

	uint16_t version;
	uint8_t address_size, offset_size;
	uint64_t base;
	struct str info, addresses, ranges;
};

bool unit_is_skeleton(Dwarf_Die *unit);

/* Close it whatever the outcome. One that is missing gives an ERROR_NEGATIVE. */
struct error *split_unit_open(struct split_unit *u, struct split_source *source,
			      Dwarf_Die *skeleton);

/* From version 5 on, a unit's part of a table starts with a length and @rest more bytes. */
static inline size_t split_header_size(const struct split_unit *u, size_t rest)
{
	return u->version < 5 ? 0 : (u->offset_size == sizeof(uint64_t) ? 12 : 4) + rest;
}

void split_unit_close(struct split_unit *u);
void split_source_release(struct split_source *source);
