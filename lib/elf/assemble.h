/* An ELF file made in memory, of nothing but sections: what libdw takes as input. */
#pragma once

#include "base/util.h"

struct planned_section {
	char name[32];
	uint64_t size;
	size_t offset; /* in the file; assemble_plan() sets it */
};

/* Places the sections, and returns the size of the file. */
size_t assemble_plan(struct planned_section *sections, size_t count);

/* Writes all but the sections' contents into @file, which is zeroed and aligned to 8. */
void assemble_headers(char *file, unsigned machine, const struct planned_section *sections,
		      size_t count);
