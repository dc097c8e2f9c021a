/* A file opened in libdw. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/sections.h"

/* All zeroes is a closed one. Close it whatever the outcome of opening it. */
struct dwarf_session {
	Dwarf *dwarf;
	const struct elf_file *plain; /* what libdw reads: all but the lines, inflated */
	struct elf_file *assembled;
	struct section_store sections;
};

/* @f must outlive the session. A file that libdw refuses gives an ERROR_NEGATIVE. */
struct error *session_open(struct dwarf_session *s, const struct elf_file *f);

struct named_bytes {
	const char *name; /* of a section */
	struct str bytes;
};

/* The same for copies of a few @sections, which messages say are from @f. */
struct error *session_assemble(struct dwarf_session *s, const struct elf_file *f,
			       const struct named_bytes *sections, size_t count);

/* What libdw last failed at in the file at @path, as an ERROR_NEGATIVE. */
struct error *session_failure(const char *path);

void session_close(struct dwarf_session *s);
