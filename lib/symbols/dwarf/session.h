/*
 * A file opened in libdw. Left alone, libdw inflates every debug section with
 * zlib, knows no zstd, relocates nothing, and takes any file at the path that
 * dwz noted. So it is shown a stand-in that has only the sections we need.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/sections.h"

struct session {
	Dwarf *dwarf; /* NULL if the file has none that can be read */
	Elf *stand_in;
	struct section_store sections;
};

/* @f must outlive the session. Close it whatever the outcome. */
struct error *session_open(struct session *s, const struct elf_file *f);

/* Accepts one that is all zeroes. */
void session_close(struct session *s);
