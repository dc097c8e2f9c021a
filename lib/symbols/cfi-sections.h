/* Where an ELF file keeps its call frame information. Each result is for cfi_release(). */
#pragma once

#include "symbols/sections.h"
#include "unwind/cfi.h"

/* It finds nothing if @f has none. It points into @f. */
struct cfi cfi_of_eh_frame(const struct elf_file *f);

/* Likewise, and it may point into @store. */
struct error *cfi_of_debug_frame(const struct elf_file *f, struct section_store *store,
				 struct cfi *out);
