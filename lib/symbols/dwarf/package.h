/* The parts of one split unit, in its .dwo file or among many in a .dwp package. */
#pragma once

#include "base/buf.h"
#include "symbols/sections.h"

enum split_part { PART_INFO, PART_ABBREV, PART_STR_OFFSETS, PART_RNGLISTS, PART_STR, SPLIT_PARTS };

/* All zeroes is a closed one. */
struct split_file {
	struct elf_file *file;
	struct section_store store;
	struct str sections[SPLIT_PARTS];
	struct str index; /* empty unless it is a package */
};

/* Close it whatever the outcome. Its `file` is NULL if there is no ELF file at @path. */
struct error *split_file_open(struct split_file *f, const char *path);

/* False if a package lacks the unit @id. A .dwo gives what it has, whichever unit that is. */
bool split_file_parts(const struct split_file *f, uint64_t id, struct str parts[SPLIT_PARTS]);

void split_file_close(struct split_file *f);
