/*
 * A file opened in libdw. Left alone, libdw inflates every debug section with
 * zlib, knows no zstd, relocates nothing, and takes any file at the path that
 * dwz noted. So it is shown a stand-in that has only the sections we need.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/sections.h"

struct dwarf_session {
	Dwarf *dwarf; /* NULL if the file has none that can be read */
	const struct elf_file *file;
	Elf *stand_in;
	Elf_Data *lines; /* a placeholder, until they are needed */
	struct section_store sections;
};

/* @f must outlive the session. Close it whatever the outcome. */
struct error *session_open(struct dwarf_session *s, const struct elf_file *f);

/* Call before asking libdw about lines. Most profiles never do, which spares inflating them. */
struct error *session_need_lines(struct dwarf_session *s);

/* Accepts one that is all zeroes. */
void session_close(struct dwarf_session *s);
